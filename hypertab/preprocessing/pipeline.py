"""The steps between a raw table and a model."""

from collections.abc import Mapping
from typing import Any

from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from hypertab.errors import InputError
from hypertab.preprocessing.ancombc import AncomBC
from hypertab.preprocessing.compositional import CenteredLogRatio, Log, Presence, Proportions, Values
from hypertab.preprocessing.filters import FeatureFilter
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.preprocessing.views import AbundanceViews

_ON_PROPORTIONS = {"proportions": Values, "log": Log, "presence": Presence, "clr": CenteredLogRatio}


def make_preprocessing(
    transform: str,
    *,
    continuous: bool = False,
    standardise: bool = False,
    min_prevalence: float = 0.0,
    lineages: Mapping[str, str] | None = None,
) -> Pipeline:
    """Build the filters and one transform. "none" is for plain numeric tables."""
    if transform not in TRANSFORM_LABELS:
        raise InputError(f"There is no transform {transform!r}. Choose from {', '.join(TRANSFORM_LABELS)}.")
    keep = ("filter", FeatureFilter(min_prevalence, absent_is_zero=transform != "none"))
    steps: list[tuple[str, Any]]
    if transform == "none":
        steps = [keep, ("values", Values()), ("fill", SimpleImputer(strategy="median"))]
    elif transform == "ancombc":
        steps = [keep, ("transform", AncomBC(continuous))]
    else:
        step = AbundanceViews(lineages) if transform == "views" else _ON_PROPORTIONS[transform]()
        # Shares come first: they are of all that the sample holds, not only of what the filter keeps.
        steps = [("proportions", Proportions()), keep, ("transform", step)]
    if standardise:
        steps.append(("standardise", StandardScaler()))
    return Pipeline(steps)


def column_sources(preprocessing: Pipeline) -> list[str]:
    """Name the taxon or clade behind each column that fitted preprocessing puts out."""
    transform = preprocessing.named_steps.get("transform")
    if isinstance(transform, AbundanceViews):
        return list(transform.sources_)
    return preprocessing["filter"].features_
