"""The ways to write "missing", and the ways to write one category."""

import re
from collections.abc import Collection, Mapping

# The terms of the sequence archives (INSDC), whose "missing: ..." may give any reason.
_INSDC = re.compile(r"missing(?: ?:.*)?|not (?:applicable|collected|provided)|restricted access")
# "None" is absent on purpose: it is a common name for the untreated class.
_USUALLY_MISSING = frozenset(
    ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "unknown", "not available", "unspecified")
)
_YES, _NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")
# Joined only in a column that holds nothing else: beside "tumour", N is not "no".
_SYNONYMS = (
    (_YES, _NO),
    (("female", "f", "woman"), ("male", "m", "man")),
    (("positive", "pos", "+"), ("negative", "neg", "-")),
)
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?)+", re.IGNORECASE)
_WITHIN_A_NAME = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])|(?<!\d) | (?!\d)")


def is_missing(text: str, scheme: str | None = None) -> bool:
    folded = text.casefold().replace("_", " ")
    if not text or scheme in ("blank", "no-missing"):
        return not text
    return bool(_INSDC.fullmatch(folded)) or (scheme is None and folded in _USUALLY_MISSING)


def spelling_key(text: str) -> str:
    """Alike for spellings that differ in case, in spaces, or in a needless ".0"."""
    folded = text.casefold()
    return folded if folded.isalnum() else re.sub(r"(?<=\d)\.0+$", "", _WITHIN_A_NAME.sub("", folded))


def comparable(texts: Collection[str]) -> dict[str, str]:
    """For each text, a key that it shares with the other spellings of its category."""
    keys = {text: spelling_key(text) for text in texts}
    used = set(keys.values())
    for first, second in _SYNONYMS:
        if used <= {*first, *second}:
            return {text: first[0] if key in first else second[0] for text, key in keys.items()}
    genotypes = [text for text in texts if _GENOTYPE.fullmatch(text)]
    if len(genotypes) == len(texts) or any(not text.isupper() and not text.islower() for text in genotypes):
        keys |= {text: text for text in genotypes}
    return keys


def usual_spellings(sizes: Mapping[str, int]) -> dict[str, str]:
    """Each text -> the commonest spelling of its category; "" for a None that stands beside yes and no."""
    nones = [text for text in sizes if text.casefold() == "none"]
    keys = comparable([text for text in sizes if text not in nones])
    if set(keys.values()) != {_YES[0], _NO[0]}:
        keys, nones = comparable(sizes) if nones else keys, []
    usual: dict[str, str] = {}
    # Ties go by the alphabet, so that the order of the rows changes nothing.
    ranked = sorted(keys, key=lambda text: (-sizes[text], text))
    return {text: usual.setdefault(keys[text], text) for text in ranked} | dict.fromkeys(nones, "")
