"""Time each feature through the library, the command line and the app, on simulated studies.

python -m tests.benchmarks.speed usual [--models hypertab,ridge] [--only library,command,app]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil

from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.evaluation.fitting import run_fit
from hypertab.io import load_study
from hypertab.models.registry import DEFAULT_MODELS, MODELS
from hypertab.report.html import render_report
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study
from hypertab.settings import Settings
from tests.browser.driving import Visitor, serving
from tests.studies import write_study

SIZES = {"usual": (150, 600), "large": (1500, 6000), "huge": (5000, 20000)}


@contextmanager
def timed(name):
    started = time.perf_counter()
    yield
    print(f"{name:<52}{time.perf_counter() - started:8.2f} s", flush=True)


def command(name, *arguments):
    """Run it, and also report the most memory that it and its workers held at once."""
    peak = 0
    with timed(f"command: {name}"):
        process = psutil.Popen(
            [sys.executable, "-m", "hypertab", *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while True:
            try:
                assert process.wait(0.25) == 0
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    peak = max(
                        peak, sum(each.memory_info().rss for each in [process, *process.children(True)])
                    )
    if peak > 1e9:
        print(f"{'  memory, all processes':<52}{peak / 1e9:8.1f} GB")


def library(files, models, folder):
    with timed("library: read"):
        study = load_study(files)
    with timed("library: prepare"):
        dataset, settings = prepare(study, Settings(target="diagnosis", models=models))
    first_fold = [fit for fit in plan_fits(dataset, settings) if fit.key.purpose == "main"][: len(models)]
    fitting = explaining = 0
    for fit in first_fold:
        if len(dataset.y) < 1000:
            run_fit(dataset, settings, fit)  # the first call of a process pays for lazy imports
        started = time.perf_counter()
        made = run_fit(dataset, settings, fit)
        assert not (made.failure or made.refusal), made  # a fit that fails is quick
        seconds = made.seconds
        print(f"{'library: one fit of ' + fit.key.model:<52}{seconds:8.2f} s")
        fitting, explaining = fitting + seconds, explaining + time.perf_counter() - started - seconds
    print(f"{'library: importance and votes, over the fits':<52}{explaining / fitting:8.0%}")
    if len(dataset.y) < 1000:
        execute(RunFolder.create(folder / "warm-up", dataset, settings.model_copy(update={"seed": 1})))
        with timed("library: comparison, workers warm"):
            results = execute(run := RunFolder.create(folder / "library", dataset, settings))
        fits = sum(fit.seconds for fit in results.fits)
        print(f"{'  its cross-validated fits, over the cores':<52}{fits / psutil.cpu_count():8.2f} s")
        with timed("library: report"):
            render_report(run.results())
        with timed("library: predict"):
            predict_study(run, study)


def commands(files, models, folder):
    command("--help", "--help")
    command("inspect", "inspect", *files)
    common = [*files, "--target", "diagnosis"]
    command("evaluate", "evaluate", *common, "--models", ",".join(models), "--out", folder / "run")
    assert not RunFolder(folder / "run").summary()["left_out"]
    fits = pd.read_csv(folder / "run" / "scores.csv")["fit_seconds"].sum()
    print(f"{'  the fits of scores.csv, over the cores':<52}{fits / psutil.cpu_count():8.2f} s")
    command("predict", "predict", folder / "run", files[0], "--out", folder / "predicted.csv")
    command(
        "--figures, added",
        "evaluate",
        "--settings",
        folder / "run/settings.json",
        "--figures",
        "--out",
        folder / "run",
    )
    extras = ["--panel", "--subgroups", "sex,age", "--prevalence", 0.01]
    command("evaluate with --panel and the rest", "evaluate", *common, *extras, "--out", folder / "paper")
    if files[0].stat().st_size < 1e6:
        command(
            "199 permutations",
            "evaluate",
            *common,
            "--models",
            "hypertab",
            "--permutations",
            199,
            "--out",
            folder / "shuffled",
        )


def app(files, models, folder):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with serving(folder / "instance") as server, Visitor(browser, server.url) as visitor:
            page = visitor.page

            def shows(text):
                # Playwright's own waits back off to half a second, which would be most of the time.
                page.wait_for_function(
                    "text => document.body.textContent.includes(text)", arg=text, polling=25
                )

            def step(name, act, expected):
                with timed(f"app: {name}"):
                    act()
                    shows(expected)
                visitor.settle()
                page.wait_for_timeout(500)

            def click(role, name):
                return lambda: page.get_by_role(role, name=name).first.dispatch_event("click")

            page.set_default_timeout(3_600_000)
            step("first page", lambda: page.goto(server.url, wait_until="commit"), "Try the example study")
            page.wait_for_timeout(10_000)  # the time it takes a person to find the files
            step("upload", lambda: page.locator("input[type=file]").set_input_files(files), "Belong together")
            step("open Prepare", click("link", "Prepare"), "two axes do not show")
            step("tab Filters", click("tab", "Filters"), "Rare ones can matter")
            step("tab Before and after", click("tab", "Before and after"), "the absent taxa")
            step("back to Load", click("link", "Load"), "Belong together")
            step("open Train", click("link", "Train"), "This should take")
            visitor.unfold("Choose the models")
            for model in set(DEFAULT_MODELS) ^ set(models):
                visitor.tick(MODELS[model].label)

            def first_result():
                with timed("app: train, until the first result"):
                    click("button", "Train the models")()
                    shows("Partial results")

            step("train, until the verdict", first_result, "Download the report")
            assert "was left out" not in visitor.text()
            step("tab Scores", click("tab", "Scores"), "Means, with 95%")
            step("tab Clinical use", click("tab", "Clinical use"), "The ideal slope")
            step("tab Who was studied", click("tab", "Who was studied"), "two axes do not show")
            step("tab Methods", click("tab", "Methods"), "Software: ")
            with timed("app: download the figures"):
                visitor.download("Download the figures")
            step("tab Curves", click("tab", "Curves"), "stays high as it catches")
            step("tab Mistakes", click("tab", "Mistakes"), "confusion matrix")
            step("tab How sure?", click("tab", "How sure?"), "means what it says")
            step("tab Confounders", click("tab", "Confounders"), "Strength runs from")
            step("open Explain", click("link", "Explain"), "could be luck")
            step("tab Inside HyperTab", click("tab", "Inside HyperTab"), "the orange votes")
            step("tab One sample", click("tab", "One sample"), "knows nothing else")
            step("tab Differential abundance", click("tab", "Differential"), "Each dot is a taxon")
            step("open Runs", click("link", "Runs"), "Finished")
            step("change and run again", click("button", "Change and run again"), "Belong together")
            step("reload", lambda: page.reload(wait_until="commit"), "Belong together")
            step("open Train again", click("link", "Train"), "This should take")
            visitor.unfold("For a paper")
            visitor.pick("Also give the scores by", "sex")
            step("train again with subgroups", click("button", "Train the models"), "Download the report")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--models", default=",".join(DEFAULT_MODELS))
    parser.add_argument("--only", default="library,command,app")
    arguments = parser.parse_args()
    samples, taxa = SIZES[arguments.size]
    with tempfile.TemporaryDirectory() as scratch:
        files = write_study(Path(scratch), samples, taxa=taxa, seed=77)
        for part in arguments.only.split(","):
            measure = {"library": library, "command": commands, "app": app}[part]
            measure(files, tuple(arguments.models.split(",")), Path(scratch))
