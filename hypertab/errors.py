"""The errors that are shown to users as they stand."""


class InputError(ValueError):
    """Input that cannot be used.

    Parameters
    ----------
    message : str
        In plain text, the cause and the cure.
    """


class RunError(RuntimeError):
    """A run that the machine could not finish, for want of memory or disk. The message names the cure."""
