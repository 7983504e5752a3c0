"""report.html, as a file in Chromium."""

import pytest

from hypertab.report.blocks import Chart
from hypertab.report.html import render_page, render_report
from tests.report.awkward import AWKWARD, awkward_drawings
from tests.studies import evaluate, simulated

CUT_OFF = """() => [...document.querySelectorAll(".plot")].flatMap((plot) => {
  const frame = plot.getBoundingClientRect();
  return [...plot.querySelectorAll("text")].filter((text) => {
    const box = text.getBoundingClientRect();
    const sideways = Math.max(frame.left - box.left, box.right - frame.right);
    return box.width && Math.max(sideways, frame.top - box.top, box.bottom - frame.bottom) > 1;
  }).map((text) => text.textContent);
})"""
WIDTHS = (
    "() => [...document.querySelectorAll('.plot')].map((plot) => plot.querySelector('svg')?.clientWidth ?? 0)"
)


def address_of(html, folder):
    (folder / "page.html").write_text(html, encoding="utf-8")
    return (folder / "page.html").as_uri()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    results = evaluate(simulated(60, effect=2), models=("hypertab", "ridge"), confounders=("age",))
    return address_of(render_report(results), tmp_path_factory.mktemp("report"))


@pytest.fixture
def page(browser):
    errors, page = [], browser.new_page(viewport={"width": 1366, "height": 768})
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


def test_the_answer_fits_one_screen_and_the_rest_is_folded(page, report):
    page.goto(report)
    for part in (".good", "strong", ".js-plotly-plot", "table", "nav"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= 768, part
    assert page.locator(".js-plotly-plot").count() == 1
    assert page.evaluate("document.documentElement.scrollHeight") < 1600
    page.get_by_role("link", name="Taxa", exact=True).click()
    assert page.locator("details[open] .js-plotly-plot svg").first.bounding_box()["width"] > 900
    page.get_by_text("Scores", exact=True).last.click()
    page.locator(".js-plotly-plot", has_text="Predicted class").first.wait_for()


def test_printing_draws_every_chart_at_the_width_of_the_paper(page, report):
    page.goto(report)
    page.evaluate(f"addEventListener('beforeprint', () => {{ window.printed = ({WIDTHS})() }})")
    assert page.pdf(format="A4").count(b"/Type /Page\n") > 5
    widths = page.evaluate("printed")
    assert len(widths) > 10
    assert 300 < min(widths) <= max(widths) <= 182 / 25.4 * 96
    assert page.locator("details[open]").count() == 0


def test_nothing_is_cut_off_on_a_phone(page, report):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(report)
    page.get_by_role("button", name="Open all").click()
    page.wait_for_function(f"({WIDTHS})().every(Boolean)")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_awkward_labels_are_literal_and_whole_on_a_phone(page, tmp_path):
    charts = [Chart(name, name, drawing, "") for name, drawing in awkward_drawings().items()]
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(address_of(render_page("Awkward", {"All": charts}), tmp_path))
    page.wait_for_function(f"({WIDTHS})().every(Boolean)")
    assert page.evaluate(CUT_OFF) == []
    assert AWKWARD in page.locator(".plot text").all_text_contents()
