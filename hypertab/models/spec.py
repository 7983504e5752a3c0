"""What the rest of the product knows about a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from hypertab.preprocessing.transforms import TransformName

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Range:
    """A span to search: of whole numbers if both ends are ints."""

    low: float
    high: float
    log: bool = False


SearchSpace = Mapping[str, Range | tuple[Any, ...]]


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    label: str
    description: str
    colour: str
    citation: str = ""  # a key of REFERENCES in report/references.py
    # "module:name" of what builds each estimator from keyword arguments, `random_state` among them.
    # Named, not imported, so that listing the models loads no library.
    classifier: str
    regressor: str
    # A module that only its fit imports, since it loads a heavy library.
    trains_with: str = ""
    # A library whose own saved form the estimator keeps as bytes. Its version is checked on loading.
    opaque_library: str = ""
    transform: TransformName
    standardise: Literal["always", "numeric tables", "never"] = "never"
    params: Mapping[str, Any] = field(default_factory=dict)
    search_space: SearchSpace
    # Rough seconds for one fit on one core: a fixed part, and a part for each million cells of the table.
    seconds: tuple[float, float]

    def expected_seconds(self, samples: int, features: int) -> float:
        fixed, per_million_cells = self.seconds
        return fixed + per_million_cells * samples * features / 1e6
