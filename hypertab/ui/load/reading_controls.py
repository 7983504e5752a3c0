"""The questions, corrections and options of the Load page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
import streamlit as st

from hypertab.io import Grid, Source, file_label
from hypertab.metadata.column import Column
from hypertab.reading_options import Orientation, Role, Units
from hypertab.study import Study
from hypertab.ui.study.arrivals import is_main_table
from hypertab.ui.study.open_study import OpenStudy
from hypertab.ui.widgets import bound, literal, without_flags
from hypertab.wording import listed, readable_number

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
_KINDS = {"number": "Number", "category": "Category", "text": "Text, exactly as written"}
_EDGE_FEATURES = 15
_MOST_TABLES = 11


def ask(held: OpenStudy, study: Study) -> None:
    for option in study.questions:
        _select(held, option, _choices(held, study)[option], unset="Choose an answer")


def corrections(held: OpenStudy, study: Study | None) -> None:
    """`study` is None while the files cannot be read, when a correction may be the cure."""
    choices = _choices(held, study)
    asked = study.questions if study else ()
    shown = [option for option in _LABELS if choices.get(option) and option not in asked]
    columns = st.columns(3)
    for position, option in enumerate(shown):
        found = getattr(study, option, None) if getattr(held.options, option) is None else None
        with columns[position % 3]:
            unset = f"As found: {WORDS.get(found, found).lower()}" if found else "As in the files"
            _select(held, option, choices[option], unset)

    _roles(held)
    _added_tables(held)
    features = [] if study is None else study.table.columns
    marked = list(held.options.metadata_fields)
    st.multiselect(
        "Columns or rows of the table that are metadata, not features",
        list(dict.fromkeys([*marked, *features[:_EDGE_FEATURES], *features[-_EDGE_FEATURES:]])),
        accept_new_options=True,
        placeholder="Choose or type a name, such as age",
        **_bound(held, "metadata_fields", marked, tuple),
    )
    if study is not None:
        if study.units != "numeric":
            st.checkbox(
                "Drop chloroplast and mitochondrial reads",
                **_bound(held, "drop_organelles", held.options.drop_organelles),
            )
        if held.options.repair_ids:
            st.checkbox("Repair the sample IDs", **_bound(held, "repair_ids", True))
        for cost in study.costs:
            st.caption(without_flags(cost))


def _choices(held: OpenStudy, study: Study | None) -> dict[str, Sequence[str]]:
    choices: dict[str, Sequence[str]] = {"units": get_args(Units)}
    if study is None or study.orientation or study.questions:
        choices["orientation"] = get_args(Orientation)
    if study is None:
        grids = [item for source in held.sources for item in source.contents if isinstance(item, Grid)]
        choices["id_column"] = list(
            dict.fromkeys(name for grid in grids for name in grid.header[:50] if name)
        )
        choices["sheet"] = [grid.sheet for grid in grids if grid.sheet]
    offered = {
        option: values for option, values in (study.choices if study else {}).items() if len(values) > 1
    }
    chosen = {option: [value] for option in _LABELS if (value := getattr(held.options, option))}
    choices |= offered
    return {
        option: list(dict.fromkeys([*choices.get(option, []), *chosen.get(option, [])])) for option in _LABELS
    }


def _bound(
    held: OpenStudy,
    option: str,
    shown: Any,
    convert: Callable[[Any], Any] = lambda value: value,
    part: str = "",
) -> dict[str, Any]:
    return bound(f"reading {option} {part}", shown, lambda value: held.read_as(**{option: convert(value)}))


def _select(held: OpenStudy, option: str, values: Sequence[str], unset: str) -> None:
    offered = [None, *values]
    worded = option in ("orientation", "units")
    st.selectbox(
        _LABELS[option],
        range(len(offered)),
        format_func=lambda at: unset if not at else WORDS[values[at - 1]] if worded else values[at - 1],
        **_bound(held, option, offered.index(getattr(held.options, option)), offered.__getitem__),
    )


def _few_files(held: OpenStudy) -> list[Source]:
    """Without the tables, where each of many samples has its own."""
    others = [source for source in held.sources if not is_main_table(held.roles.get(source, "table"))]
    return held.sources if len(held.sources) - len(others) <= _MOST_TABLES else others


def _roles(held: OpenStudy) -> None:
    with st.container(horizontal=True):
        for name, found in {source.name: held.roles.get(source) for source in _few_files(held)}.items():
            others = {other: role for other, role in held.options.roles.items() if other != name}
            stated = held.options.roles.get(name)
            offered = [
                f"As found: {found}" if found and not stated else "As its content shows",
                *get_args(Role),
            ]
            st.selectbox(
                literal(f"Use {name} as"),
                offered,
                width=300,
                **_bound(held, "roles", stated or offered[0], partial(_with_role, others, name), name),
            )


def _added_tables(held: OpenStudy) -> None:
    if len(held.sources) < 2:
        return
    added = held.options.added_tables
    st.caption(
        "To add a further table of the same samples, such as metabolites, give it a name. Its taxonomy takes "
        "the same name."
    )
    with st.container(horizontal=True):
        for label in dict.fromkeys(file_label(source, held.sources) for source in _few_files(held)):
            st.text_input(
                literal(f"Add {label} under the name"),
                placeholder="Not added",
                width=300,
                **bound(f"added {label}", added.get(label, ""), partial(held.add_as_table, label)),
            )
        for name in dict.fromkeys(added.values()):
            others = {other: units for other, units in held.options.added_units.items() if other != name}
            stated = held.options.added_units.get(name, "")
            st.selectbox(
                literal(f"What are the values of {name}?"),
                ["", *get_args(Units)],
                format_func=lambda units: WORDS.get(units, "As in the file"),
                width=300,
                **_bound(held, "added_units", stated, partial(_with_units, others, name), name),
            )


def _with_units(others: dict[str, Units], name: str, units: Any) -> dict[str, Units]:
    return others | ({name: units} if units else {})


def _with_role(roles: dict[str, Role], name: str, role: Any) -> dict[str, Role]:
    return roles | ({name: role} if role in get_args(Role) else {})


def column_types(held: OpenStudy, study: Study) -> None:
    rows = [
        {
            "Column": name,
            "Type": column.kind,
            "Values": _values_text(column),
            "Missing": int((~column.known).sum()),
            "How it was read": " ".join(filter(None, (*column.notes, column.doubt))),
        }
        for name, column in study.columns.items()
    ]
    st.dataframe(pd.DataFrame(rows), hide_index=True)
    if not held.saved.files:
        return
    left, right = st.columns(2)
    name = left.selectbox("Change the type of", list(study.columns), None, placeholder="Choose a column")
    if name is not None:
        right.selectbox(
            "Read it as",
            list(_KINDS),
            format_func=_KINDS.__getitem__,
            **_bound(
                held,
                "column_types",
                study.columns[name].kind,
                lambda kind: held.options.column_types | {name: kind},
                name,
            ),
        )


def _values_text(column: Column) -> str:
    if column.numbers is None or not column.known.any():
        return listed(column.levels, 5)
    return " to ".join(readable_number(end(column.numbers), 7) for end in (np.nanmin, np.nanmax))
