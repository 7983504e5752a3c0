"""The questions, corrections and options of the Load page."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import streamlit as st

from hypertab.io.grid import Grid
from hypertab.reading_options import Orientation, Units
from hypertab.study import Study
from hypertab.ui.loading_files import Uploads
from hypertab.ui.widgets import without_flags

WORDS = {
    "samples-in-rows": "Each row is a sample",
    "samples-in-columns": "Each column is a sample",
    "counts": "Read counts",
    "proportions": "Proportions or percentages",
    "abundances": "Other abundances",
    "numeric": "Plain numbers, not a composition",
}
_LABELS = {
    "orientation": "Which way round is the table?",
    "units": "What are the values?",
    "sheet": "Which sheet holds the table?",
    "cutoff": "Which OTU cutoff should be used?",
    "id_column": "Which column holds the sample IDs?",
    "rank": "Taxonomic rank",
}
_MOST_VALUES = 30
_EDGE_FEATURES = 15


def ask(uploads: Uploads, study: Study) -> None:
    for option in study.questions:
        _select(uploads, option, _choices(uploads, study)[option], unset="Choose an answer")


def corrections(uploads: Uploads, study: Study | None) -> None:
    """`study` is None while the files cannot be read, when a correction may be the cure."""
    choices = _choices(uploads, study)
    asked = study.questions if study else ()
    shown = [option for option in _LABELS if choices.get(option) and option not in asked]
    columns = st.columns(3)
    for position, option in enumerate(shown):
        found = getattr(study, option, None) if getattr(uploads.options, option) is None else None
        with columns[position % 3]:
            unset = f"As found: {WORDS.get(found, found).lower()}" if found else "As in the files"
            _select(uploads, option, choices[option], unset)

    features = [] if study is None else study.table.columns
    marked = list(uploads.options.metadata_fields)
    st.multiselect(
        "Columns or rows of the table that are metadata, not features",
        list(dict.fromkeys([*marked, *features[:_EDGE_FEATURES], *features[-_EDGE_FEATURES:]])),
        default=marked,
        accept_new_options=True,
        placeholder="Choose or type a name, such as age",
        **_bound(uploads, "metadata_fields", tuple),
    )
    if study is not None:
        _leave_out(uploads, study)
        if study.units != "numeric":
            st.checkbox(
                "Drop chloroplast and mitochondrial reads",
                uploads.options.drop_organelles,
                **_bound(uploads, "drop_organelles"),
            )
        if uploads.options.repair_ids:
            st.checkbox("Repair the sample IDs", True, **_bound(uploads, "repair_ids"))
        for cost in study.costs:
            st.caption(without_flags(cost))


def _choices(uploads: Uploads, study: Study | None) -> dict[str, Sequence[str]]:
    choices: dict[str, Sequence[str]] = {"units": get_args(Units)}
    if study is None or study.orientation or study.questions:
        choices["orientation"] = get_args(Orientation)
    if study is None:
        grids = [item for source in uploads.sources for item in source.contents if isinstance(item, Grid)]
        choices["id_column"] = list(
            dict.fromkeys(name for grid in grids for name in grid.header[:50] if name)
        )
        choices["sheet"] = [grid.sheet for grid in grids if grid.sheet]
    offered = {
        option: values for option, values in (study.choices if study else {}).items() if len(values) > 1
    }
    chosen = {option: [value] for option in _LABELS if (value := getattr(uploads.options, option))}
    choices |= offered
    return {
        option: list(dict.fromkeys([*choices.get(option, []), *chosen.get(option, [])])) for option in _LABELS
    }


def _bound(
    uploads: Uploads, option: str, convert: Callable[[Any], Any] = lambda value: value
) -> dict[str, Any]:
    """Tie a widget to an option. Its key changes with each reading, so it shows the option in force."""
    key = f"reading {option} {uploads.batches} {uploads.readings}"
    return {"key": key, "on_change": lambda: uploads.choose(**{option: convert(st.session_state[key])})}


def _select(uploads: Uploads, option: str, values: Sequence[str], unset: str) -> None:
    offered = [None, *values]
    worded = option in ("orientation", "units")
    st.selectbox(
        _LABELS[option],
        range(len(offered)),
        offered.index(getattr(uploads.options, option)),
        format_func=lambda at: unset if not at else WORDS[values[at - 1]] if worded else values[at - 1],
        **_bound(uploads, option, offered.__getitem__),
    )


def _leave_out(uploads: Uploads, study: Study) -> None:
    chosen = [(column, value) for column, values in uploads.options.leave_out.items() for value in values]
    pairs = list(chosen)
    for column in study.metadata:
        values = study.metadata[column].unique()
        if 1 < len(values) <= min(_MOST_VALUES, len(study.metadata) - 1):
            pairs += [(column, value) for value in sorted(values)]

    def by_column(picked: list[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
        return {column: tuple(value for other, value in picked if other == column) for column, _ in picked}

    if pairs:
        st.multiselect(
            "Leave out samples, such as blanks or a third diagnosis",
            list(dict.fromkeys(pairs)),
            default=chosen,
            format_func=lambda pair: f"{pair[0]} = {pair[1] or '(empty)'}",
            placeholder="Keep all samples",
            **_bound(uploads, "leave_out", by_column),
        )
