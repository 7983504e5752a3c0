"""The text of a figure: partly in italics, and wrapped to the room that there is."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

Measure = Callable[[str], float]
"""The width of some text."""
# A line ends at a space, or after an underscore or a slash, but not inside short brackets.
_PIECES = re.compile(r"\n|\([^()\n]{1,18}\)[.,]?|[^\s_/]+[_/]*|[_/]+")


class Italicised(str):
    """Text of which one part, such as a taxon's Latin name, is set in italics."""

    italic: str

    def __new__(cls, text: str, italic: str = "") -> Self:
        made = super().__new__(cls, text)
        made.italic = italic
        return made


class Stretch(NamedTuple):
    text: str
    italic: bool


TextLine = list[Stretch]


def phrase(before: str, name: str, after: str = "") -> str:
    """A name among other words, with its italics."""
    return Italicised(f"{before}{name}{after}", getattr(name, "italic", ""))


def wrapped(label: str, room: float, measure: Measure) -> list[TextLine]:
    """Lines that fit the room. Nothing is clipped: a word that is too long is broken."""
    text = re.sub(r"[^\S\n]|[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]", " ", label)
    italic = getattr(label, "italic", "")
    first = text.find(italic) if italic and italic in text else len(text)
    last = first + len(italic)
    lines = []
    for start, end in _breaks(text, room, measure):
        cuts = [start, min(max(first, start), end), min(max(last, start), end), end]
        lines.append([Stretch(part, at == 1) for at in range(3) if (part := text[cuts[at] : cuts[at + 1]])])
    return lines


def _breaks(text: str, room: float, measure: Measure) -> list[tuple[int, int]]:
    lines: list[tuple[int, int]] = []
    may_join = False
    for piece in _PIECES.finditer(text):
        start, end = piece.span()
        if piece[0] == "\n":
            may_join = False
            continue
        if may_join and measure(text[lines[-1][0] : end]) <= room:
            start = lines.pop()[0]
        while end - start > 1 and measure(text[start:end]) > room:
            cut = next(at for at in range(start + 1, end) if measure(text[start : at + 1]) > room)
            lines.append((start, cut))
            start = cut
        lines.append((start, end))
        may_join = True
    return lines


def widest(lines: list[TextLine], measure: Measure) -> float:
    return max((measure("".join(each.text for each in line)) for line in lines), default=0)
