"""Features' names for a figure, with Latin names in italics."""

import re
from collections.abc import Iterable

from hypertab.design.dataset import Dataset
from hypertab.report.lettering import Italicised
from hypertab.taxonomy import RANKS, parse_lineage

_NO_EPITHET = "bacterium|archaeon|group|sensu|incertae|unclassified|uncultured|cluster|clade|genus|oral|spp"
# Strains, numbers, "sp." and the like stay upright.
_LATIN = re.compile(
    r"\[?[A-Z][a-z]{2,}\]?(?:[-/][A-Z][a-z]+)*"
    rf"(?:[ _](?!(?:{_NO_EPITHET})(?![a-z]))[a-z]{{3,}})?(?![A-Za-z\d])"
)
_CLADE = re.compile(rf"(.+) \((?:{'|'.join(RANKS)})\)")
_GENUS = re.compile(r"\[?[A-Z][a-z]+(?:us|um|a|es|as|er|ae|io|ix)(?![A-Za-z\d])")
_NAMES_JUDGED = 200


def figure_names(dataset: Dataset, features: Iterable[str]) -> list[str]:
    return [
        Italicised(dataset.names.get(feature, feature), _latin_part(dataset, feature)) for feature in features
    ]


def _latin_part(dataset: Dataset, feature: str) -> str:
    table = next((each for each in dataset.added if feature in each.column_lineages), None)
    lineage = (table.column_lineages if table else dataset.lineages).get(feature, feature)
    taxon = next(filter(None, reversed(parse_lineage(lineage))), "")
    if clade := _CLADE.fullmatch(feature):
        taxon = clade[1]
    elif not taxon and feature in dataset.names and _are_bare_taxa((table or dataset).features):
        taxon = lineage
    found = _LATIN.match(taxon)
    return found[0] if found else ""


def _are_bare_taxa(features: list[str]) -> bool:
    """One name cannot tell a genus from a metabolite, but most of a table's names can."""
    some = features[:: 1 + len(features) // _NAMES_JUDGED]
    return sum(bool(_GENUS.match(name)) for name in some) > 0.6 * len(some)
