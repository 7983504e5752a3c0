"""The errors that are shown to users as they stand."""

import logging


class InputError(ValueError):
    """Input that cannot be used.

    Parameters
    ----------
    message : str
        In plain text, the cause and the cure.
    """


class RunError(RuntimeError):
    """A run that the machine could not finish, for want of memory or disk. The message names the cure."""


def failure_text(error: Exception) -> str:
    """One line about an error that was not foreseen. Its traceback goes to the log."""
    logging.getLogger("hypertab").info("A step failed", exc_info=error)
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
