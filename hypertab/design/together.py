"""The answer to "which samples belong together?", with its evidence and its doubts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hypertab.design.cluster_evidence import Evidence, Witness
from hypertab.design.grouping import grouping_columns, propose_grouping
from hypertab.design.grouping_words import evidence_text, replicates_warning, ungrouped_text
from hypertab.design.likeness import Likeness
from hypertab.design.outcome import Outcome
from hypertab.design.subjects import joined, nests_in
from hypertab.metadata.column import Column
from hypertab.settings import NO_COLUMN


@dataclass(frozen=True, eq=False)
class Together:
    group: str
    """The setting that gives these groups."""
    groups: np.ndarray
    answer: str
    questions: dict[str, str]
    warnings: list[str]
    others: list[Evidence]
    """The columns that do not group the samples, weighed beyond those that do."""


def find_together(
    columns: Mapping[str, Column],
    ids: Sequence[str],
    likeness: Likeness,
    group: str | None = None,
    outcome: Outcome | None = None,
    target: str | None = None,
    studies: np.ndarray | None = None,
) -> Together:
    """Follow `group` if it is stated, and otherwise the data. Without an outcome, only likeness counts."""
    nothing = np.zeros(len(ids), dtype=int)
    outcome = outcome or Outcome("regression", (), nothing)
    studies = nothing if studies is None else studies
    proposal = propose_grouping(columns, ids, likeness, outcome, studies)
    proposed = [each.column for each in proposal.chosen]
    used = proposed if group is None else grouping_columns(group, columns, ids)
    by_columns = joined(np.arange(len(ids)), *(column.codes for column in used))
    groups = joined(by_columns, likeness.replicates)

    alone = Witness(likeness, outcome, studies, np.arange(len(ids)))

    def told(column: Column) -> str:
        return evidence_text(alone.weigh(column), ids, target)

    repeating = [column for column in used if joined(column.codes).max() + 1 < len(ids)]
    if repeating:
        answer = f"{'. Also '.join(map(told, repeating))}. They are never split between training and testing."
    else:
        answer = ungrouped_text(groups, used, stated=group is not None)
    warnings = replicates_warning(likeness.replicates, by_columns, ids)
    warnings += [
        f"The data suggest that samples with the same {column.name} belong together ({told(column)}), but "
        "the grouping that you chose splits them. If they do, every score is too high."
        for column in proposed
        if not nests_in(column.codes, groups)
    ]
    questions = {
        each.column.name: (
            f"Do samples with the same {each.column.name} belong together, as those of one person or cage "
            + (
                "do? The data cannot settle it, so they are kept together, which cannot flatter the result."
                if each in proposal.chosen
                else f"do? {told(each.column)}. They are not clearly alike, so they are not kept together."
            )
        )
        for each in (proposal.doubtful if group is None else ())
    }
    names = [column.name for column in used]
    others = [each for each in proposal.others if each.column.name not in names]
    return Together(",".join(names) or NO_COLUMN, groups, answer, questions, warnings, others)
