"""Sample IDs that a program has altered, and the one-to-one repairs that undo it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

_SUFFIX = re.compile(
    r"(?:[._-](?:profiled?|metaphlan\d?|bugs[._]list|taxonomic|abundance|coverage|rpks?|cpm|relab|bracken"
    r"|kraken2?|k?report|species|genefamilies|pathabundance|kneaddata|S\d+_L\d{3}|R1|(?<=R1_)001"
    r"|txt|tsv|fastq|fq|gz))+$",
    re.IGNORECASE,
)
_without_suffix = partial(_SUFFIX.sub, "")
_MOST_CUTS = 12
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,15})?(?:[eE][+-]?\d{1,2})?")


def _as_r_names_it(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def _as_excel_stores_it(name: str) -> str:
    return f"{float(name):.15g}" if _NUMBER.fullmatch(name) else name


def loose(name: str) -> str:
    """All the alterations at once, and also case and punctuation."""
    number = _as_excel_stores_it(re.sub(r"^X(?=\d)", "", _without_suffix(name)))
    return re.sub(r"[\W_]", ".", number).casefold()


def _shortened(ids: Sequence[str]) -> list[list[str]]:
    """The IDs without their folders, and then without more and more of an ending that they all share."""
    backwards = {name[::-1] for name in ids if name}
    places = zip(min(backwards), max(backwards), strict=False) if len(backwards) > 1 else ()
    ending = "".join(mark for mark, _ in takewhile(lambda pair: pair[0] == pair[1], places))
    cuts = [mark.end() for mark in re.finditer(r"[._/\\ -]", ending)][:_MOST_CUTS]
    cuts = [0, *cuts] if all("/" in name or "\\" in name for name in ids if name) else cuts
    return [[re.split(r"[/\\]", name[: len(name) - cut])[-1] for name in ids] for cut in cuts]


def loose_forms(ids: Sequence[str]) -> list[frozenset[str]]:
    """The IDs folded by `loose`: as they are, and each way shortened."""
    return [frozenset(map(loose, form)) for form in (ids, *_shortened(ids))]


def find_repairs(table: Sequence[str], metadata: Sequence[str]) -> dict[str, str]:
    """Unmatched ID in the table -> unmatched ID in the metadata, where no other ID could be meant."""
    left, right = set(table) - set(metadata), set(metadata) - set(table) - {""}
    repairs: dict[str, str] = {}

    def match(alter: Callable[[str], str], ours: Sequence[str], theirs: Sequence[str]) -> None:
        if not (left and right):
            return
        ours, theirs = list(map(alter, ours)), list(map(alter, theirs))
        in_table, in_metadata = Counter(ours), Counter(theirs)
        partners = dict(zip(theirs, metadata, strict=True))
        for name, altered in zip(table, ours, strict=True):
            if (
                name in left
                and partners.get(altered) in right
                and in_table[altered] == in_metadata[altered] == 1
            ):
                repairs[name] = partners[altered]
                left.remove(name)
                right.remove(partners[altered])

    for alter in (_without_suffix, _as_r_names_it, _as_excel_stores_it, loose):
        match(alter, table, metadata)
    if left and right:
        # One side at a time: P1_before and P1_after are not one sample.
        for shorter in _shortened(table):
            match(loose, shorter, metadata)
        for shorter in _shortened(metadata):
            match(loose, table, shorter)
    return repairs
