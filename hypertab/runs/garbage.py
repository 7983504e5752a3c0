"""Python's garbage collector, for processes that are our own."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """The libraries make a million lasting objects. Searching those slows both the start and the exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
