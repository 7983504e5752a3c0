"""Everything that decides a run's results. The app and the command line both build this."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from hypertab.conditions import Condition, parse_classes
from hypertab.errors import InputError
from hypertab.models.registry import DEFAULT_MODELS, model_spec
from hypertab.models.spec import Task
from hypertab.preprocessing.transforms import TransformChoice
from hypertab.reading_options import ReadOptions

# The value of `group` or `study` that switches the automatic choice off.
NO_COLUMN = "none"
OutcomeScale = Literal["log", "linear"]
_PLURALS = {"metadata_field": "metadata_fields", "role": "roles", "column_type": "column_types"}


def comma_separated(text: str) -> tuple[str, ...]:
    return () if text == NO_COLUMN else tuple(name.strip() for name in text.split(",") if name.strip())


class Settings(BaseModel):
    """None means automatic. `prepare` returns the settings with every such choice written out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    reading: ReadOptions = ReadOptions()

    keep: tuple[Condition, ...] = ()
    """A sample must meet all of these, and none of `leave_out`."""
    leave_out: tuple[Condition, ...] = ()

    target: str
    task: Task | None = None
    classes: dict[str, tuple[str, ...]] = {}
    """Each class's name, and the values of the target that make it up. Other values are set aside."""
    outcome_scale: OutcomeScale | None = None
    positive: str | None = None
    group: str | None = None
    """Columns, or parts of the sample IDs, with commas between them."""
    study: str | None = None
    borrow_for: str | None = None
    covariates: tuple[str, ...] = ()
    confounders: tuple[str, ...] | None = None

    depth_column: str | None = None
    min_depth: int = Field(0, ge=0)
    min_prevalence: float = Field(0.0, ge=0, lt=1)
    transform: TransformChoice = "auto"

    models: tuple[str, ...] = Field(DEFAULT_MODELS, min_length=1)
    folds: int = Field(5, ge=2, le=50)
    repeats: int | None = Field(None, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**31)

    specificity: float = Field(0.9, gt=0, lt=1)
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The positive class's share of the people whom a test would be used on. It changes no fit."""
    subgroups: tuple[str, ...] = ()
    """They change no fit, and so are not among `named_columns`."""

    permutations: int = Field(0, ge=0, le=9999)
    tune: bool = False
    trials: int = Field(20, ge=2, le=1000)
    learning_curve: bool = False
    mask_grid: bool = False
    panel: bool = False

    @field_validator("keep", "leave_out", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @field_validator("models", "covariates", "confounders", "subgroups", mode="before")
    @classmethod
    def _comma_separated(cls, given: Any) -> Any:
        return comma_separated(given) if isinstance(given, str) else given

    @field_validator("classes", mode="before")
    @classmethod
    def _named_classes(cls, given: Any) -> Any:
        return parse_classes(given)

    @field_validator("models")
    @classmethod
    def _known_models(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        for name in models:
            model_spec(name)
        return tuple(dict.fromkeys(models))

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """From the command line's options, or the keywords of `evaluate`. None leaves the default."""
        given = {_PLURALS.get(name, name): value for name, value in options.items() if value is not None}
        reading = ReadOptions.model_fields.keys() - cls.model_fields.keys()
        if unknown := sorted(given.keys() - reading - cls.model_fields.keys()):
            close = get_close_matches(unknown[0], [*reading, *cls.model_fields], n=1)
            raise InputError(
                f"There is no option {unknown[0]!r}." + "".join(f" Did you mean {c!r}?" for c in close)
            )
        return cls.checked(**{"reading": {name: given.pop(name) for name in reading & given.keys()}} | given)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Build settings from what a user gave, with a plain message for a bad value."""
        try:
            return cls(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            name = " ".join(str(part) for part in first["loc"]).replace("_", "-")
            raise InputError(f"The setting {name} cannot be {first['input']!r}: {first['msg']}.") from None

    @property
    def lead_model(self) -> str:
        """The model of the extra analyses. Fixed before any score is seen, it cannot flatter them."""
        return self.models[0]

    @property
    def named_columns(self) -> tuple[str, ...]:
        """The columns that the user named, which are never features of the table."""
        named = [self.target, self.group, *comma_separated(self.group or ""), self.study, self.depth_column]
        named += [*self.covariates, *(self.confounders or ())]
        named += [condition.column for condition in (*self.keep, *self.leave_out)]
        return tuple(dict.fromkeys(name for name in named if name and name != NO_COLUMN))
