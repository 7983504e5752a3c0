"""Everything that decides a run's results. The app and the command line both build this."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from hypertab.errors import InputError
from hypertab.models.registry import DEFAULT_MODELS, model_spec
from hypertab.models.spec import Task
from hypertab.preprocessing.transforms import TransformChoice
from hypertab.reading_options import ReadOptions

# The value of `group` or `study` that switches the automatic choice off.
NO_COLUMN = "none"


class Settings(BaseModel):
    """None means automatic. `prepare` returns the settings with every such choice written out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    reading: ReadOptions = ReadOptions()

    target: str
    task: Task | None = None
    positive: str | None = None
    group: str | None = None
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
    repeats: int = Field(3, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
    specificity: float = Field(0.9, gt=0, lt=1)

    permutations: int = Field(0, ge=0, le=9999)
    tune: bool = False
    trials: int = Field(20, ge=2, le=1000)
    learning_curve: bool = False
    mask_grid: bool = False

    @field_validator("models")
    @classmethod
    def _known_models(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        for name in models:
            model_spec(name)
        return tuple(dict.fromkeys(models))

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
        named = (self.target, self.group, self.study, self.depth_column, *self.covariates)
        return tuple(name for name in (*named, *(self.confounders or ())) if name and name != NO_COLUMN)
