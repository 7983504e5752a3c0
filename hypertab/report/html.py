"""Blocks as one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from hypertab.evaluation.run_results import Results
from hypertab.report.blocks import Block
from hypertab.report.drawing import Drawing
from hypertab.report.on_screen import plotly_spec
from hypertab.report.phrases import outcome_name
from hypertab.report.sections import headline_sections, report_sections
from hypertab.report.verdict import verdict


def _figure_json(drawing: Drawing) -> Markup:
    # Plotly writes < and > as \u escapes, so no label can close the script that holds it.
    return Markup(to_json_plotly(plotly_spec(drawing)))


def render_page(title: str, sections: Mapping[str, Sequence[Block]], folded: bool = False) -> str:
    """With `folded`, only the first section is open, and a table of contents follows it."""
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters |= {"figure_json": _figure_json, "kind": lambda block: type(block).__name__}
    template = environment.from_string((files(__package__) / "report.html.jinja").read_text(encoding="utf-8"))
    filled = {heading: blocks for heading, blocks in sections.items() if blocks}
    return template.render(title=title, sections=filled, folded=folded, plotly=Markup(get_plotlyjs()))


def render_report(results: Results) -> str:
    return render_page(f"Predicting {outcome_name(results)}", report_sections(results), folded=True)


def notebook_html(results: Results) -> str:
    """The verdict as text, and the figures in a frame, where their styles and scripts touch nothing else."""
    page = render_page(f"Predicting {outcome_name(results)}", headline_sections(results))
    sentences = Markup().join(Markup("<p>{}</p>").format(note.text) for note in verdict(results))
    frame = Markup(
        '<iframe sandbox="allow-scripts allow-downloads" width="100%" height="720" srcdoc="{}"></iframe>'
    )
    # Jupyter would typeset the text between two dollar signs.
    return str(
        Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(sentences + frame.format(page))
    )
