"""Importing the large libraries without waiting for Python's garbage collector."""

import gc
from importlib import import_module
from types import ModuleType


def import_quickly(name: str) -> ModuleType:
    """Imports make a great many objects that all stay alive, so searching them is wasted time.

    The collector is left as it was found, and is not touched if the program has set it up itself.
    """
    if not gc.isenabled() or gc.get_freeze_count():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        # This files the new objects as old, or the next few collections would search them anyway.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
