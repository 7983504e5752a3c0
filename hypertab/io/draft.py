"""What a reader is told, and the table that it returns, on its way to a Study."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hypertab.errors import InputError
from hypertab.metadata.kinds import Declared
from hypertab.reading_options import Orientation, ReadOptions, Units
from hypertab.study import Match
from hypertab.wording import count, examples


@dataclass(frozen=True)
class Hints:
    """What the user, the file's name and the other files say about a table."""

    options: ReadOptions
    stem: str
    sample_ids: Sequence[frozenset[str]]
    """Each possible ID column of the metadata, folded by `loose`."""
    feature_ids: frozenset[str]
    metadata_names: frozenset[str]
    requested: frozenset[str]
    among_others: bool = False
    """There are more tables, so this one may be a blank."""
    nested: bool | None = None
    """What most of the other samples' files show of `Draft.nested`."""


class Unusable(str):
    """Why a file, though recognised, is of no use."""


@dataclass(eq=False)
class Draft:
    """Steps rebind `values` and never write into it: it may be a view of a parsed file that is used again."""

    name: str
    format: str
    samples: list[str]
    features: list[str]
    values: np.ndarray
    """(samples, features)"""
    fields: dict[str, list[str]] = field(default_factory=dict)
    declared: dict[str, Declared] = field(default_factory=dict)
    lineages: dict[str, str] = field(default_factory=dict)
    taxon_ids: dict[str, str] = field(default_factory=dict)
    levels: dict[str, int] = field(default_factory=dict)
    """What a rank column says of each feature: a position in RANKS, or -1."""
    nested: bool | None = None
    """Whether a clade counts the reads of its members too. None until the format or the values show it."""
    stacked: bool = False
    """The file held several ranks, of which one was picked."""
    database: str = ""
    units: Units | None = None
    orientation: Orientation | None = None
    rank: str | None = None
    cutoff: str | None = None
    sheet: str | None = None
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    costs: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    match: Match | None = None
    unclassified: np.ndarray | None = None
    locate: Callable[[int, int], str] | None = None
    """Where the file has the value of a sample and a feature."""

    def warn(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.warnings.append(sentence)

    def charge(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.costs.append(sentence)

    def lineage(self, feature: str) -> str:
        return self.lineages.get(feature, feature)

    def size(self) -> str:
        return f"{count(len(self.samples), 'sample')} and {count(len(self.features), 'feature')}"

    def add_lineages(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.lineages |= {name: lineage for name, lineage in pairs if lineage and lineage != name}

    def offer_ranks(self, ranks: Sequence[str]) -> None:
        self.choices["rank"] = tuple(ranks)
        self.notes.append(f"{self.name} holds {len(ranks)} ranks. Used only the {self.rank} level (--rank).")

    def keep_features(self, positions: Sequence[int]) -> None:
        self.values = self.values[:, as_slice(positions)]
        self.features = [self.features[position] for position in positions]
        self.rename_features(self.features)

    def rename_features(self, titles: list[str]) -> None:
        for attribute in ("lineages", "taxon_ids", "levels"):
            if known := getattr(self, attribute):
                pairs = zip(self.features, titles, strict=True)
                setattr(self, attribute, {new: known[old] for old, new in pairs if old in known})
        self.features = titles

    def name_taxa(self) -> None:
        """Once it is known which taxa are in the table, only namesakes keep their ID in their name."""
        if self.taxon_ids:
            ids = [self.taxon_ids.get(name, "") for name in self.features]
            titles = list(map(without_id, self.features, ids))
            self.rename_features(made_unique(told_apart(titles, ids)))


def as_slice(positions: Sequence[int]) -> slice | list[int]:
    """Ascending positions as a slice where they have no gap, which spares a copy."""
    if positions and positions[-1] - positions[0] + 1 == len(positions):
        return slice(positions[0], positions[-1] + 1)
    return list(positions)


def first(cells: np.ndarray) -> tuple[int, int]:
    return divmod(int(cells.argmax()), cells.shape[1])


def repeated(names: Sequence[str]) -> list[str]:
    return [] if len(set(names)) == len(names) else [name for name, n in Counter(names).items() if n > 1]


def require_unique(file: str, names: Sequence[str], what: str) -> None:
    if duplicates := repeated(names):
        raise InputError(
            f"{file} has duplicate {what}s: {examples(duplicates)} (spaces around a name do not count). "
            "Give each its own name, or remove the copies."
        )


def told_apart(titles: Sequence[str], ids: Sequence[str]) -> list[str]:
    shared = set(repeated(titles))
    pairs = zip(titles, ids, strict=True)
    return [f"{name} (taxon {id_})" if id_ and name in shared else name for name, id_ in pairs]


def without_id(name: str, taxon_id: str) -> str:
    return name.removesuffix(f" (taxon {taxon_id})")


def made_unique(names: Sequence[str]) -> list[str]:
    """Number the second and later uses of a name."""
    if not repeated(names):
        return list(names)
    taken, uses, unique = set(names), Counter[str](), []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return unique
