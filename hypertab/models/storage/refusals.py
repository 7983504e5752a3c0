"""Why a saved model is not loaded."""

from hypertab.errors import InputError


class UnusableModelError(InputError):
    """A saved model that must be fitted again. The message is a clause that gives the reason."""


def never_written(what: str) -> InputError:
    return InputError(
        f"The saved model holds {what}, which this version of HyperTab never writes, so it was not loaded. "
        "If a newer HyperTab saved it, upgrade; if not, delete the file and start the run again."
    )


def too_new(what: str, saved: int, known: int) -> InputError:
    return InputError(
        f"The model was saved by a newer HyperTab: its {what} has version {saved}, and this one reads up to "
        f"version {known}. Upgrade HyperTab."
    )
