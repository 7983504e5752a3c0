"""Choosing samples by their values, by a range or by ID."""

import streamlit as st

from hypertab.conditions import Condition, Operator
from hypertab.design.selection import SAMPLE_ID, selectable_columns
from hypertab.metadata.column import Column
from hypertab.study import Study
from hypertab.ui import state
from hypertab.ui.study import choices
from hypertab.ui.widgets import literal
from hypertab.wording import listed, number_text

_ACTIONS = {"keep": "Keep only", "leave_out": "Leave out"}
_OPERATORS: dict[Operator, str] = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_LISTED_NUMBERS = 10


def sample_controls(study: Study) -> None:
    _rules()
    columns = state.memo("selectable columns", study, lambda: selectable_columns(study))
    varying = [name for name, column in columns.items() if len(column.levels) + (not column.known.all()) > 1]
    first, second, third, fourth = st.columns([2, 3, 2, 4])
    action = first.selectbox("Action", list(_ACTIONS), format_func=_ACTIONS.__getitem__)
    name = second.selectbox("Samples whose", varying, None, placeholder="Choose a column")
    if name is None:
        return
    column = columns[name]
    operators = list(_OPERATORS)[: 2 if column.numbers is None else None]
    measured = column.numbers is not None and len(column.levels) > _LISTED_NUMBERS
    operator = third.selectbox(
        "Comparison",
        operators,
        operators.index("<=" if measured else "="),
        _OPERATORS.__getitem__,
        f"how {name}",
    )
    with fourth:
        values = _values(column, operator)
    rule = Condition(column=name, operator=operator, values=values)
    st.button("Apply", disabled=not values, on_click=_add, args=(action, rule))


def _values(column: Column, operator: Operator) -> tuple[str, ...]:
    # A new key empties the box once its rule is applied.
    key = f"rule {column.name} {sum(len(choices.chosen(action)) for action in _ACTIONS)}"
    if operator not in ("=", "!="):
        span = f"{column.levels[0]} to {column.levels[-1]}"
        limit = st.number_input("Number", value=None, format="%g", placeholder=span, key=f"{key} limit")
        return () if limit is None else (number_text(limit),)
    ids = column.name == SAMPLE_ID
    picked = st.multiselect(
        "Values",
        column.levels + [""] * (not column.known.all()),
        format_func=lambda value: value or "(missing)",
        accept_new_options=ids,
        placeholder="Choose, or paste IDs with commas between them" if ids else "Choose one or more",
        key=key,
    )
    return tuple(picked)


def _add(action: str, rule: Condition) -> None:
    choices.store(action, tuple(dict.fromkeys((*choices.chosen(action), rule))))


def _rules() -> None:
    with st.container(horizontal=True):
        for action, verb in _ACTIONS.items():
            for rule in choices.chosen(action):
                values = listed((value or "(missing)" for value in rule.values), 4, "or")
                st.button(
                    literal(f"{verb}: {rule.column} {_OPERATORS[rule.operator]} {values}"),
                    icon=":material/close:",
                    key=f"remove {action} {rule!r}",
                    help="Remove this rule",
                    on_click=choices.store,
                    args=(action, tuple(other for other in choices.chosen(action) if other != rule)),
                )
