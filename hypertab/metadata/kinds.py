"""What a file or a user may state about a column. Light to import."""

from dataclasses import dataclass
from typing import Literal

# "text" is a category whose spellings are never joined, and in which only an empty cell is missing.
Kind = Literal["number", "category", "text"]


@dataclass(frozen=True)
class Declared:
    kind: Kind | None = None
    missing: str | None = None
    """A scheme of QIIME 2's #q2:missing line."""
