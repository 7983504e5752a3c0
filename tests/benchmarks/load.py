"""Many people on one instance: python -m tests.benchmarks.load [--users 10] [--runs 50]

Each person, in a browser context of their own, uploads a simulated study, trains the default models, moves
between the pages every 2 to 6 seconds until the run is done, reads the results and downloads the predictions.
Then they refresh and start on another study. The browser shares the machine with the server and the worker.
"""

import argparse
import asyncio
import io
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.async_api import async_playwright

from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from hypertab.simulation import simulate_study
from hypertab.ui.server.access import COOKIE
from tests.browser.driving import serving
from tests.hosting.support import ENDLESS, is_gone, job, program, trainers, until

TARGET_SECONDS = 2
# Timed in the page, from the click until the script has ended and its text is on show.
ANSWER = """async ([label, expected]) => {
    const pause = () => new Promise(resolve => setTimeout(resolve, 25));
    const main = () => document.querySelector('[data-testid="stMain"]')?.textContent ?? "";
    const start = performance.now();
    const controls = [...document.querySelectorAll("a, button, [role=tab]")];
    if (label) controls.find(each => each.textContent == label).click();
    const ended = () => document.querySelector('[data-test-script-state="notRunning"]');
    while (!(new RegExp(expected).test(main()) && ended())) {
        if (performance.now() - start > 180000) throw new Error(`No ${expected} in: ${main()}`);
        await pause();
    }
    if (document.querySelector('[data-testid="stException"]')) throw new Error(main());
    return (performance.now() - start) / 1000;
}"""
WHILE_WAITING = (("Runs", "Only this browser"), ("3. Train", "This should take"), ("4. Results", "Run: "))


class Lab:
    def __init__(self, server, scratch):
        self.server, self.scratch = server, scratch
        self.seconds, self.memory, self.faults = defaultdict(list), [], []

    async def person(self, browser, number, rounds):
        chance, context = random.Random(number), await browser.new_context()
        context.set_default_timeout(180_000)
        page = await context.new_page()
        report = page.get_by_text("Download the report")

        async def step(name, label, expected):
            if label:
                await asyncio.sleep(chance.uniform(2, 6))
            seconds = await page.evaluate(ANSWER, [label, expected])
            if name == "4. Results" and not await report.count():
                name = "progress"
            self.seconds[name].append(seconds)

        await asyncio.sleep(chance.uniform(0, 20))
        for turn in range(rounds):
            name = f"person{number}study{turn}"
            files, samples = self.write_study(name, 100 * number + turn)
            await page.goto(self.server.url)
            if turn:
                await step("reload", None, "Train the models")
                await step("a new study", "Start a new study", "Try the example")
            await page.locator("input[type=file]").first.set_input_files(files)
            await step("upload", None, "Train the models")
            await step("2. Prepare", "2. Prepare", "^Look at the data")
            await step("3. Train", "3. Train", "This should take")
            await step("start a run", "Train the models", f"Run: diagnosis in {name}")
            while not await report.count():
                for label, expected in WHILE_WAITING:
                    await step(label, label, expected)
                if await page.get_by_text("Resume").count():
                    raise RuntimeError(await page.get_by_test_id("stMain").inner_text())
            await step("a tab of the results", "Downloads", r"predictions\.csv")
            async with page.expect_download() as download:
                await page.get_by_role("button", name="predictions.csv").click()
            table = pd.read_csv(io.BytesIO(Path(await (await download.value).path()).read_bytes()))
            if set(table["sample_id"]) != samples:
                self.faults.append(f"{name}: the download holds other samples")
            await step("5. Explain", "5. Explain", "^Explain")
            self.memory.append(psutil.Process(self.server.process.pid).memory_info().rss / 1e6)
            print(f"run {len(self.memory)} read; server at {self.memory[-1]:.0f} MB", file=sys.stderr)

        await step("Runs", *WHILE_WAITING[0])
        listed = await page.locator('[class*="st-key-run-"] strong').all_inner_texts()
        expected = [f"diagnosis in person{number}study{turn}.csv" for turn in reversed(range(rounds))]
        key = next(cookie["value"] for cookie in await context.cookies() if cookie["name"] == COOKIE)
        stored = Workspace.of_browser(Instance(self.server.data), key).runs()
        if listed != expected[:10] or [run.name for run in stored if run.state == "finished"] != expected:
            self.faults.append(f"person {number} has {listed}")
        await context.close()

    def write_study(self, name, seed):
        made = simulate_study(seed=seed)
        files = [self.scratch / f"{name}.csv", self.scratch / f"{name}_metadata.csv"]
        made.counts.to_csv(files[0])
        made.metadata.to_csv(files[1])
        return files, set(made.metadata.index)

    async def work(self, users, rounds):
        async with async_playwright() as playwright:
            quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
            browser = await playwright.chromium.launch(executable_path=program("chromium"), args=quiet)
            await asyncio.gather(*(self.person(browser, number, rounds) for number in range(users)))
            await browser.close()


def cancelling_seconds(server):
    """From the request until no training process is left."""
    workspace = Workspace.of_browser(Instance(server.data), "canceller")
    run = workspace.submit(*job(**ENDLESS))
    until(lambda: workspace.run(run).done)
    (worker,) = psutil.Process(server.process.pid).children()
    family, started = trainers(worker), time.perf_counter()
    workspace.cancel(run)
    until(lambda: all(map(is_gone, family)))
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--runs", type=int, default=50)
    options, started = parser.parse_args(), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, "data")) as server:
        lab = Lab(server, Path(scratch))
        asyncio.run(lab.work(options.users, options.runs // options.users))
        cancelling = cancelling_seconds(server)
        busy = sum(psutil.Process(server.process.pid).cpu_times()[:2])

    took = time.perf_counter() - started
    everything = np.concatenate(list(lab.seconds.values()))
    print(f"{options.users} people, {len(lab.memory)} runs, {psutil.cpu_count()} cores, {took:.0f} s")
    print(f"{'Seconds to answer':<24}{'count':>6}{'median':>8}{'95%':>8}{'most':>8}")
    for name, seconds in {**lab.seconds, "all": everything}.items():
        print(
            f"{name:<24}{len(seconds):>6}",
            *(f"{each:7.2f}" for each in np.percentile(seconds, (50, 95, 100))),
        )
    fifths = np.array_split(lab.memory, min(5, len(lab.memory)))
    print("Server memory in MB, over each fifth of the runs:", *(f"{np.median(part):.0f}" for part in fifths))
    print(f"Server CPU: {busy:.0f} s. Cancelling: {cancelling:.2f} s.")
    print("Lost or crossed:", "; ".join(lab.faults) or "nothing")
    sys.exit(bool(lab.faults) or bool(max(np.percentile(everything, 95), cancelling) > TARGET_SECONDS))


if __name__ == "__main__":
    main()
