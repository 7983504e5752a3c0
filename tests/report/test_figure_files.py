"""Figures as a journal gets them."""

import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from hypertab import InputError
from hypertab.report import plots
from hypertab.report.lettering import Italicised, wrapped
from hypertab.report.on_paper import Sheet
from hypertab.report.paper_fonts import journal_style
from hypertab.report.plots import Series
from hypertab.report.sections import named_charts
from hypertab.runs.figure_files import figures_zip, write_figures
from hypertab.runs.folder import RunFolder
from tests.report.awkward import AWKWARD, awkward_drawings
from tests.runs.test_stored import unpacked
from tests.studies import evaluate, several_studies


def faults(sheet):
    """The labels that leave the page, cover each other, or cover the plot, as matplotlib renders them."""
    renderer, page = FigureCanvasAgg(sheet.figure).get_renderer(), sheet.figure.bbox
    # A label's box has a little air around its letters.
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1.5)) for text in sheet.figure.texts]
    found = [f"cut off: {text}" for text, box in boxes if page.count_contains(box.corners()) < 4]
    found += [f"{one} covers {other}" for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]
    for axes in sheet.figure.axes[:1]:
        found += ["no room for the plot"] * bool(axes.bbox.width < 0.3 * page.width)
        if axes.spines["bottom"].get_visible():
            found += [f"{text} covers the plot" for text, box in boxes if box.overlaps(axes.bbox)]
    return found


def svg_texts(svg):
    """Each text, and whether it is in italics."""
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [(text.text, "italic" in text.get("style")) for text in texts]


def files_of(drawing, *kinds):
    with journal_style():
        sheet = Sheet(drawing)
        return [sheet.file(kind) for kind in kinds]


def test_the_check_finds_labels_that_are_cut_off_or_overlap():
    with journal_style():
        sheet = Sheet(plots.lines([Series("", "red", np.arange(3), np.arange(3))], "Across", "Up"))
        across, up = (
            next(each for each in sheet.figure.texts if each.get_text() == t) for t in ("Across", "Up")
        )
        up.set_position(across.get_position())
        assert {"Up covers Across"} <= set(faults(sheet))
        across.set_x(sheet.width)
        assert "cut off: Across" in faults(sheet)


@pytest.mark.parametrize("name", awkward_drawings())
def test_awkward_labels_are_whole_and_apart(name):
    with journal_style():
        assert faults(Sheet(awkward_drawings()[name])) == []


@pytest.mark.parametrize(
    "settings",
    [
        {"confounders": ("age",), "panel": True, "subgroups": ("sex",), "prevalence": 0.007},
        {"target": "sequencing_run", "study": "none"},
        {"target": "bmi", "study": "none", "permutations": 3, "learning_curve": True},
    ],
    ids=["studies", "three classes", "a number"],
)
def test_no_label_of_a_run_is_cut_off_or_covered(settings):
    results = evaluate(several_studies(3, 30, effect=2), models=("hypertab", "ridge"), folds=3, **settings)
    with journal_style():
        found = {name: faults(Sheet(chart.drawing)) for name, chart in named_charts(results).items()}
    assert len(found) > 10
    assert {name: each for name, each in found.items() if each} == {}


def test_files_have_a_columns_width_and_editable_literal_text():
    names = [Italicised("unclassified Blautia (Otu7)", "Blautia"), AWKWARD, "健康"]
    drawing = plots.bars(names, np.arange(3.0), ["_up"] * 3, {"_up": "red"}, "Cost in $ or US$")
    svg, pdf, png = files_of(drawing, "svg", "pdf", "png")
    texts = svg_texts(svg)
    assert [text for text, italic in texts if italic] == ["Blautia"]
    assert {AWKWARD, "健康", "_up", "Cost in $ or US$", "unclassified"} <= {text for text, _ in texts}
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(170 / 25.4 * 72)
    image = Image.open(io.BytesIO(png))
    assert (round(image.info["dpi"][0]), image.width) == (300, int(170 / 25.4 * 300))


def test_a_letter_that_no_font_has_is_reported():
    with journal_style():
        # No font has a letter that Unicode has not assigned.
        assert Sheet(plots.flow([("рак \U000e0fff", "")])).missing_letters == {"\U000e0fff"}


def test_threads_draw_the_same_and_leave_the_users_settings_alone():
    drawing = awkward_drawings()["lines"]
    expected = files_of(drawing, "svg", "pdf")
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(lambda _: files_of(drawing, "svg", "pdf"), range(3))) == [expected] * 3
        assert matplotlib.rcParams.copy() == before


def test_figures_are_added_to_an_old_run_and_nothing_else_changes(tmp_path):
    def contents():
        return {str(file.relative_to(folder.path)): file.read_bytes() for file in folder.path.rglob("*.*")}

    folder = RunFolder(unpacked("simulated_format_1", tmp_path))
    before, names = contents(), named_charts(folder.results())
    assert write_figures(folder) == folder.path / "figures"
    added = dict(contents().items() - before.items())
    assert before.items() <= contents().items()
    expected = [f"{name}.{kind}" for name in names for kind in ("svg", "pdf", "png")]
    assert {Path(name).name for name in added} == {*expected, "captions.txt"}
    archive = ZipFile(io.BytesIO(figures_zip(folder.results())))
    assert {name: archive.read(name) for name in archive.namelist()} == added
    captions = added["figures/captions.txt"].decode()
    assert all(f"{name} (" in captions and chart.reading in captions for name, chart in names.items())


def test_a_place_that_cannot_be_written_to_is_named(tmp_path):
    folder = RunFolder(unpacked("simulated_format_1", tmp_path))
    (folder.path / "figures").write_text("mine")
    with pytest.raises(InputError, match="cannot be written to"):
        write_figures(folder)


def test_matplotlib_loads_only_for_files_and_pyplot_never():
    code = (
        "import sys, hypertab.runs.figure_files, hypertab.report.html; assert 'matplotlib' not in "
        "sys.modules;import hypertab.report.on_paper; assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.text("ab _/$\n健"), st.integers(1, 12), st.integers(0, 5))
def test_wrapping_fits_the_room_and_loses_no_letter(text, room, start):
    italic = text[start : start + 3]
    lines = wrapped(Italicised(text, italic), room, len)
    assert all(sum(len(each.text) for each in line) <= room for line in lines)
    for wanted, kept in ((text, (True, False)), (italic, (True,))):
        written = "".join(each.text for line in lines for each in line if each.italic in kept)
        assert "".join(written.split()) == "".join(wanted.split())


def test_large_numbers_on_an_axis_have_no_exponent():
    drawing = plots.heat_map(pd.DataFrame([[0.5]]), "", "", (0, 1))
    assert ("0.50", False) in svg_texts(*files_of(drawing, "svg"))
    drawing = plots.lines([Series("", "red", np.array([0, 3e7]), np.array([0, 3e4]))], "", "")
    assert {"30,000", "30,000,000"} <= {text for text, _ in svg_texts(*files_of(drawing, "svg"))}
