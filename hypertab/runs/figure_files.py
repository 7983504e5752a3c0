"""A finished run's figures as files for a manuscript: SVG, PDF and PNG, with their captions."""

import io
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from hypertab.errors import InputError
from hypertab.evaluation.run_results import Results
from hypertab.report.sections import named_charts
from hypertab.runs.folder import RunFolder
from hypertab.runs.safe_files import write_bytes

FIGURES = "figures"
_KINDS = ("svg", "pdf", "png")


def write_figures(folder: RunFolder, results: Results | None = None) -> Path:
    """Fill the run's folder `figures`, and return it. `results` saves reading the run again."""
    folder.check_finished()
    place = folder.path / FIGURES
    try:
        place.mkdir(exist_ok=True)
        for name, content in _files(results or folder.results()):
            write_bytes(place / name, content)
    except OSError as error:
        raise InputError(
            f"The figures cannot be written to {place} ({error.strerror}). Copy the run to a folder of your "
            "own, and move any file of that name away."
        ) from error
    return place


def figures_zip(results: Results) -> bytes:
    """The same folder as a zip file, made in memory."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _files(results):
            archive.writestr(f"{FIGURES}/{name}", content)
    return buffer.getvalue()


def _files(results: Results) -> Iterator[tuple[str, bytes]]:
    from hypertab.report.on_paper import Sheet
    from hypertab.report.paper_fonts import journal_style

    captions = []
    for name, chart in named_charts(results).items():
        with journal_style():
            sheet = Sheet(chart.drawing)
            files = {f"{name}.{kind}": sheet.file(kind) for kind in _KINDS}
            missing = "".join(sorted(sheet.missing_letters))
        yield from files.items()
        title = chart.title if chart.title.endswith("?") else f"{chart.title}."
        captions.append(f"{name} ({sheet.width_mm} mm wide)\n{title} {chart.reading}\n")
        if missing:
            captions[-1] += (
                f"No font on the computer that drew this has the letters {missing}, so the PDF and the PNG "
                "show boxes in their place. The SVG has them: use that one.\n"
            )
    yield "captions.txt", "\n".join(captions).encode()
