"""What a user may say about how files are read. Everything defaults to automatic or off."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from hypertab.errors import InputError
from hypertab.metadata.kinds import Kind

# "numeric" is a plain table that is no composition; only it may hold negative or missing values.
Units = Literal["counts", "proportions", "abundances", "numeric"]
Orientation = Literal["samples-in-rows", "samples-in-columns"]
Rank = Literal["kingdom", "phylum", "class", "order", "family", "genus", "species", "sgb", "strain"]
Role = Literal["table", "metadata", "taxonomy"]
MAX_ADDED_TABLES = 6


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    orientation: Orientation | None = None
    units: Units | None = None
    rank: Rank | None = None
    """Picks one of several stacked ranks, or else sums the features up to this rank.

    "sgb" and "strain" are two names for the level below species, which MetaPhlAn marks with t__.
    """
    cutoff: str | None = None
    """The label to take from a mothur file, such as "0.03"."""
    sheet: str | None = None
    """The sheet of a workbook that holds the table."""
    id_column: str | None = None
    """The column, of the metadata or of the table, that holds the sample IDs."""
    repair_ids: bool = False
    """Also match IDs that R, Excel or a profiler has altered, where that is one-to-one."""
    metadata_fields: tuple[str, ...] = ()
    """Columns or leading rows of the table that describe the samples and are no features."""
    drop_organelles: bool = False
    roles: dict[str, Role] = {}
    """By its name, what a file is to be used as."""
    added_tables: dict[str, str] = {}
    """By a file's name, the name of the further table of the same samples that it belongs to."""
    added_units: dict[str, Units] = {}
    """By an added table's name, its units, in place of those that its values suggest."""
    column_types: dict[str, Kind] = {}
    """The type of a metadata column, in place of the one that its values suggest."""
    leave_out: dict[str, tuple[str, ...]] = {}
    """For each metadata column, the values whose samples are left out."""
    trained_on: tuple[str, ...] = ()
    """For new samples, the features of the training table. They are read as they were read then."""

    @field_validator("rank", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.lower() if isinstance(given, str) else given

    @field_validator("metadata_fields", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @field_validator("added_tables")
    @classmethod
    def _usable_names(cls, given: dict[str, str]) -> dict[str, str]:
        given = {file: " ".join(name.split()) for file, name in given.items()}
        for name in given.values():
            if name.casefold() in ("", "taxa", "features", "covariate", "covariates", "confounders"):
                raise InputError(
                    f"An added table cannot be called {name!r}. Name what it holds, such as metabolites."
                )
        if len(set(given.values())) > MAX_ADDED_TABLES:
            raise InputError(f"At most {MAX_ADDED_TABLES} tables can be added. Join some, or leave some out.")
        return given

    @field_validator("roles", "column_types", "added_units", mode="before")
    @classmethod
    def _from_pairs(cls, given: Any) -> Any:
        """The command line writes NAME=VALUE."""
        if isinstance(given, Mapping):
            return given
        pairs = (str(text).rpartition("=") for text in ([given] if isinstance(given, str) else given))
        return {name.strip(): value.strip().lower() for name, _, value in pairs}
