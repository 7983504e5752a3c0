"""What the words in a profiler's rank column mean."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from hypertab.errors import InputError
from hypertab.io.draft import Draft
from hypertab.io.infer.name_clues import RANK_OF_COLUMN
from hypertab.taxonomy import RANKS
from hypertab.wording import examples, quoted

UNRANKED = -1
LEVEL_OF_CODE = {rank[0]: level for level, rank in enumerate(RANKS)} | {"d": 0}
_DOMAINS = {"d", "domain", "superkingdom"}
# NCBI's other ranks, Kraken's codes for them, and the ways of saying that there is none.
_OTHER_RANK = re.compile(
    r"|-|na|[urdkpcofgs]\d*|no[ _]?rank|.*root|un(?:classified|assigned|known)|assembly|sequence"
    r"|(?:sub|super|infra|parv)?(?:realm|domain|kingdom|phylum|class|cohort|order|family|tribe|genus|section"
    r"|species)(?:[ _](?:sub)?group)?|clade|series|varietas|forma(?:[ _]specialis)?|morph|strain|isolate"
    r"|(?:sero|bio|geno|patho)(?:type|group)"
)


def levels_of(ranks: Sequence[str]) -> list[int]:
    """Where domains are named, they are the top rank, and the kingdoms within them lie between ranks."""
    known, words = RANK_OF_COLUMN | LEVEL_OF_CODE, set(ranks)
    if any(word.lower() in _DOMAINS for word in words):
        known |= {"k": UNRANKED, "kingdom": UNRANKED}
    levels = {word: known.get(word.lower(), UNRANKED) for word in words}
    return list(map(levels.__getitem__, ranks))


def check_rank_words(draft: Draft, ranks: Iterable[str]) -> None:
    """A row of an unknown rank belongs to none, so a slip of the pen would lose its taxon."""
    unknown = [
        word
        for word in dict.fromkeys(ranks)
        if word.lower() not in RANK_OF_COLUMN and not _OTHER_RANK.fullmatch(word.lower())
    ]
    for word in unknown:
        if close := get_close_matches(word.lower(), ("domain", *RANKS), n=1, cutoff=0.7):
            raise InputError(
                f"{draft.name} gives the rank {quoted(word)}. Did you mean {quoted(close[0])}? Correct it in "
                "the file."
            )
    if unknown:
        draft.warn(
            f"{draft.name} gives ranks that are not known: {examples(unknown)}. Their rows count as neither "
            "species nor any other main rank. If they are one, correct them in the file."
        )
