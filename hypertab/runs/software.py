"""The versions of the software that decide a fit."""

from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from hypertab import __version__

# xgboost has two names, of which one is installed.
_LIBRARIES = (
    "torch",
    "scikit-learn",
    "xgboost",
    "xgboost-cpu",
    "scikit-bio",
    "optuna",
    "numpy",
    "scipy",
    "pandas",
)


@cache
def current_versions() -> dict[str, str]:
    versions = {"hypertab": __version__}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
