"""The style of figure files, and the fonts that their text is set in."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

from matplotlib import style
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

FONT_SIZE = 8
_STYLE = {
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "hypertab",
    "pdf.fonttype": 42,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# matplotlib reads the font types only from its global settings.
_SETTINGS_IN_USE = threading.Lock()


@contextmanager
def journal_style() -> Iterator[None]:
    with _SETTINGS_IN_USE, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # see Sheet.missing_letters
        yield


@cache
def _letters_in(font_file: str) -> frozenset[int]:
    return frozenset(get_font(font_file).get_charmap())


@cache
def family_for(letter: str) -> str | None:
    """The usual font, or else any on this computer that has the letter."""
    for usual in ("sans-serif", "DejaVu Sans"):
        if ord(letter) in _letters_in(findfont(FontProperties(family=[usual]))):
            return usual
    plain = (each for each in fontManager.ttflist if each.style == "normal" and "Last" not in each.name)
    fonts = sorted((each for each in plain if Path(each.fname).exists()), key=lambda each: each.name)
    return next((each.name for each in fonts if ord(letter) in _letters_in(each.fname)), None)


def font_for(text: str, italic: bool = False) -> FontProperties:
    families = dict.fromkeys(["sans-serif", *filter(None, map(family_for, text))])
    return FontProperties(family=list(families), style="italic" if italic else "normal", size=FONT_SIZE)


@lru_cache(maxsize=2**14)
def text_width(text: str, italic: bool = False) -> float:
    return text_to_path.get_text_width_height_descent(text, font_for(text, italic), False)[0]
