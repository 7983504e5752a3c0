"""Lineages in the spellings of the common databases, and short names for features."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
NO_LINEAGE = ("",) * len(RANKS)
ROOTS = ("root", "r__root", "cellular organisms")

_STRAIN = len(RANKS)
_LEVEL_OF_LETTER = {"sk": 0, "d": 0, "k": 0, "p": 1, "c": 2, "o": 3, "f": 4, "g": 5, "s": 6, "t": _STRAIN}
_PREFIX = re.compile(r"(?:D_(\d+)__|(sk|[dkpcofgst])(?:__|:)|([dkpcofgs])_(?=[A-Z\[]))")
# R turns separators into dots, and SINTAX uses commas: these part two levels only before a prefix.
_SEPARATOR = re.compile(r"[;|]|[.,\s]+(?=(?:[kpcofgst]|D_\d+)__)|,(?=[pcofgs]:)|\.(?=__)")
_CONFIDENCE = re.compile(r"\(\d+(?:\.\d+)?\)$")
_KINGDOM = re.compile(
    r"bacteria|archaea|eukaryota|eukarya|fungi|viruses|viridiplantae|plantae|metazoa|animalia|chromista"
    r"|protozoa|unassigned|unclassified|unknown",
    re.IGNORECASE,
)
# NCBI's kingdoms of bacteria, archaea and viruses, and what EPI2ME writes for a domain without one.
_LOWER_KINGDOM = re.compile(r"[A-Z][a-z]+(?:ati|virae|[ _]none)")
_BETWEEN_RANKS = re.compile(r".* (?:group|complex|subdivisions|incertae sedis)|[A-Z][a-z]+(?:ineae|mycotina)")
_RANK_ENDING = re.compile(r"[A-Z][a-z]+(ales|aceae)")
_UNKNOWN = re.compile(
    r"(?:na|nan|none|other|incertae sedis|ambiguous taxa|unknown(?: \w+)?|unassigned|.*metagenome"
    r"|(?:unclassified|unidentified)\b.*|uncultured(?: (?-i:[a-z]).*)?|.* (?:unclassified|noname)|.* x +L\d)",
    re.IGNORECASE,
)
_FEATURE_ID = re.compile(r"(?:z?otu|asv|sv|esv|denovo|seq)[ _.-]?\d+|\d+|[0-9a-f]{32}", re.IGNORECASE)
_ID_MARK = "taxid:"
_OPAQUE = re.compile(r"[0-9a-f]{32,}|[ACGTUN]{40,}")


@lru_cache(maxsize=2**16)
def _read_level(text: str) -> tuple[int | None, str]:
    """The level that a prefix states, if there is one, and the name as written."""
    text = _CONFIDENCE.sub("", text.strip(" \t\"'")).strip("\"'")
    prefix = _PREFIX.match(text)
    if prefix is None:
        return None, text
    level = int(prefix[1]) if prefix[1] else _LEVEL_OF_LETTER[prefix[2] or prefix[3]]
    return level, text[prefix.end() :]


@lru_cache(maxsize=2**16)
def _known_name(written: str) -> str:
    name = written.replace("_", " ").strip()
    return "" if _UNKNOWN.fullmatch(name) else name


@lru_cache(maxsize=2**18)
def split_lineage(text: str) -> tuple[tuple[int, str], ...]:
    """Each written level as (position in RANKS, name without its prefix); empty if `text` is no lineage.

    Strains lie past the last rank. A trailing OTU identifier is no level.
    """
    parts = [_read_level(part) for part in _SEPARATOR.split(split_id(text)[0].strip().rstrip(";"))]
    from_ncbi = False
    while len(parts) > 1 and parts[0][1].lower() in ROOTS:
        from_ncbi = parts.pop(0)[1].lower() == "cellular organisms"
    if len(parts) > 1 and parts[-1][0] is None and _FEATURE_ID.fullmatch(parts[-1][1]):
        del parts[-1]
    if len(parts) > 1 and parts[0][0] is None and _FEATURE_ID.fullmatch(parts[0][1]):
        del parts[0]
    if parts[0][0] is None and not _KINGDOM.fullmatch(parts[0][1]):
        return ()
    if len(parts) > 1 and parts[0][0] is None and parts[1][0] is None:
        parts = _at_main_ranks(parts, from_ncbi)
    levels: list[tuple[int, str]] = []
    for stated, name in parts:
        levels.append((stated if stated is not None else levels[-1][0] + 1 if levels else 0, name))
    return tuple(levels)


def _at_main_ranks(parts: list[tuple[int | None, str]], from_ncbi: bool) -> list[tuple[int | None, str]]:
    """A lineage without prefixes, less the steps that would push its names down to the wrong ranks."""
    top, below = parts[:1], parts[1:]
    if _LOWER_KINGDOM.fullmatch(below[0][1]) or below[0][1] in ("Fungi", "Metazoa", "Viridiplantae"):
        top.append((0, below.pop(0)[1]))

    def surplus(pick: Callable[..., int]) -> int:
        """By the endings of an order and a family, which have three and four ranks above them."""
        endings = [found[1] if (found := _RANK_ENDING.fullmatch(name)) else "" for _, name in below]
        places = (("ales", 2), ("aceae", 3))
        return max(
            pick((endings.index(end) - place for end, place in places if end in endings), default=0), 0
        )

    if from_ncbi or surplus(max):
        below = [part for part in below[:-1] if not _BETWEEN_RANKS.fullmatch(part[1])] + below[-1:]
    if surplus(min):  # a subclass
        below = [part for part in below[:-1] if not part[1].endswith("idae")] + below[-1:]
    return top + below[surplus(min) :]


def with_id(lineage: str, taxon_id: str) -> str:
    """A lineage, perhaps empty, that ends in the taxon's ID. The ID then goes wherever lineages go."""
    return f"{lineage};{_ID_MARK}{taxon_id}".lstrip(";")


def split_id(text: str) -> tuple[str, str]:
    """The lineage and the ID that `with_id` joined."""
    lineage, mark, taxon_id = text.rpartition(_ID_MARK)
    return (lineage.removesuffix(";"), taxon_id) if mark and taxon_id.isdigit() else (text, "")


@lru_cache(maxsize=2**18)
def parse_lineage(text: str) -> tuple[str, ...]:
    """One name for each of RANKS, "" where it is unknown. A species is named with its genus."""
    names = list(NO_LINEAGE)
    for level, written in split_lineage(text):
        if level < _STRAIN and not (level == 0 and names[0] and _LOWER_KINGDOM.fullmatch(written)):
            names[level] = _known_name(written) or names[level]
    genus, species = names[-2:]
    if genus and species[:1].islower() and not species.startswith("uncultured"):
        names[-1] = f"{genus} {species}"
    return tuple(names)


def readable_names(features: Iterable[str], lineages: Mapping[str, str]) -> dict[str, str]:
    """A short name for each feature, different for each."""
    names, tags = {}, {}
    for feature in features:
        lineage = split_id(lineages.get(feature, feature))[0] or feature
        taxon = _taxon(lineage)
        identifier = _identifier(feature, lineage)
        taxon = "" if identifier.replace("_", " ").partition(" (taxon ")[0] == taxon else taxon
        names[feature] = f"{taxon} ({identifier})" if taxon and identifier else taxon or identifier or feature
        tags[feature] = lineage
    repeated = {name for name, count in Counter(names.values()).items() if count > 1}
    for feature, name in names.items():
        if name in repeated and (detail := _distinction(tags[feature], name)):
            names[feature] = f"{name} ({detail})"
    return _numbered(names)


def _taxon(lineage: str) -> str:
    known = [(level, name) for level, name in enumerate(parse_lineage(lineage)) if name]
    if not known:
        return "unclassified" if split_lineage(lineage) else ""
    level, name = known[-1]
    stops_here = level == split_lineage(lineage)[-1][0]
    return name if stops_here or level >= RANKS.index("genus") else f"unclassified {name}"


def _identifier(feature: str, lineage: str) -> str:
    """What tells a feature from others of its taxon: its own name, a trailing OTU or a strain."""
    levels = split_lineage(lineage)
    if feature == lineage and levels:
        parts = _SEPARATOR.split(feature)
        ends = [part.strip() for part in (parts[-1], parts[0]) if _FEATURE_ID.fullmatch(part.strip())]
        feature = ends[0] if ends else levels[-1][1] if levels[-1][0] >= _STRAIN else ""
    if not _OPAQUE.fullmatch(feature):
        return feature
    # Amplicons share their first bases, so both ends are shown.
    return f"{feature[:6]}…{feature[-6:]}" if feature.isupper() else feature[:8]


def _distinction(lineage: str, name: str) -> str:
    """The lowest written level that the short name does not show already."""
    written = [text.replace("_", " ").strip() for _, text in split_lineage(lineage)]
    return next((text for text in reversed(written) if text and text not in name), "")


def _numbered(names: dict[str, str]) -> dict[str, str]:
    taken = set(names.values())
    seen: Counter[str] = Counter()
    for feature, name in names.items():
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} #{seen[name]}" in taken:
                seen[name] += 1
            names[feature] = f"{name} #{seen[name]}"
    return names
