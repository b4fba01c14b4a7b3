"""Importing and compiling without waiting for Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes a great many objects which stay alive, so that searching them is wasted.

    The collector is left as it was found, and is not touched if the program has set it up itself.
    """
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        # This files the new objects as old, or the next few collections would search them anyway.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
