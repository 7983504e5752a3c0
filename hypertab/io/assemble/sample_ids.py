"""Sample IDs that a program has altered, and the one-to-one repairs that undo it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

_SUFFIX = re.compile(
    r"(?:[._-](?:profiled?|metaphlan\d?|bugs[._]list|taxonomic|abundance|coverage|rpks?|cpm|relab|bracken"
    r"|kraken2?|k?report|species|genefamilies|pathabundance|kneaddata|S\d+_L\d{3}|R1|(?<=R1_)001"
    r"|txt|tsv|fastq|fq|gz))+$",
    re.IGNORECASE,
)
_without_suffix = partial(_SUFFIX.sub, "")
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,15})?(?:[eE][+-]?\d{1,2})?")


def _as_r_names_it(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def _as_excel_stores_it(name: str) -> str:
    return f"{float(name):.15g}" if _NUMBER.fullmatch(name) else name


def loose(name: str) -> str:
    """All the alterations at once, and also case and punctuation."""
    number = _as_excel_stores_it(re.sub(r"^X(?=\d)", "", _without_suffix(name)))
    return re.sub(r"[\W_]", ".", number).casefold()


def find_repairs(table: Sequence[str], metadata: Sequence[str]) -> dict[str, str]:
    """Unmatched ID in the table -> unmatched ID in the metadata, where no other ID could be meant."""
    left, right = set(table) - set(metadata), set(metadata) - set(table) - {""}
    repairs: dict[str, str] = {}
    for alter in (_without_suffix, _as_r_names_it, _as_excel_stores_it, loose):
        if not (left and right):
            break
        in_table, in_metadata = Counter(map(alter, table)), Counter(map(alter, metadata))
        partners = {alter(name): name for name in right}
        for name in table:
            altered = alter(name)
            if name in left and altered in partners and in_table[altered] == in_metadata[altered] == 1:
                repairs[name] = partners[altered]
                left.remove(name)
                right.remove(partners[altered])
    return repairs
