"""Saving and loading fitted models. docs/saving.md describes the format."""

from pysurvstat.storage.files import load, save, without_rows

__all__ = ["load", "save", "without_rows"]
