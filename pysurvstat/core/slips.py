"""Signs that a column is not what the user takes it for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat

import numpy as np

from pysurvstat.core.columns import Column, Factor
from pysurvstat.core.errors import DataError, listing

_NUMBER = re.compile(r"[-+−$€£]?\s*(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?\s*%?")
_NO_VALUE = {".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "nd", "null", "missing"}
_NO_VALUE |= {"unknown", "#n/a", "#value!", "#div/0!", "#null!"}
_MARKUP = re.compile(r"</?[a-zA-Z]+>|\*\*|\x1b\[[0-9;]*m|[\u200b\ufeff]")
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.])?p?id|(patient|subject|sample|case|record|row)[ _.]?(id|no|number)?"
    r"|index|unnamed: \d+)|.*[a-z]I[Dd]"
)


def check_text(column: Column, name: str) -> None:
    """Refuse plain text that would be misread as categories."""
    if not isinstance(column, Factor) or column.kind != "text":
        return
    labels = column.without_unused().labels
    _check_numbers_as_text(labels, name)
    check_spellings(labels, name)


def _check_numbers_as_text(labels: list[str], name: str) -> None:
    others = [text for text in labels if not _NUMBER.fullmatch(text.strip())]
    numbers = len(labels) - len(others)
    only_gaps = all(text.strip().casefold() in _NO_VALUE for text in others)
    # A few numbers among words ("0", "1", "2+") are ordinary categories.
    if numbers and (only_gaps or numbers >= max(5, len(others))):
        raise DataError(
            f"{name} looks like numbers that arrived as text: {listing(others or labels)}. Read "
            "the file with na_values=, decimal= or thousands=, or convert the column with "
            f"pd.to_numeric. If these are categories, write factor({name})."
        )


def _plain(labels: Iterable[str]) -> list[str]:
    """Labels without case, spaces or marks. They go as one text, since strata can be many."""
    text = "\0".join(map(str.replace, labels, repeat("\0"), repeat("\1")))
    text = "".join(_MARKUP.sub("", unicodedata.normalize("NFKC", text)).split()).casefold()
    return [*map(str.rstrip, text.split("\0"), repeat("."))]


def check_spellings(labels: list[str], name: str, among: list[str] | None = None) -> None:
    """Refuse labels that differ only in how they were typed; `among` limits which matter."""
    keys = _plain(labels)
    if len(set(keys)) == len(keys) or among == []:
        return
    spellings = defaultdict(list)
    for key, text in zip(keys, labels):
        spellings[key].append(text)
    for key in keys if among is None else _plain(among):
        if len(alike := spellings[key]) > 1:
            raise DataError(
                f"{name} has levels that differ only in letter case, spaces or stray marks: "
                f"{listing(alike)}. "
                f"Clean them with .str.strip().str.lower(), or write factor({name}) if they "
                "really differ."
            )


def sounds_like_identifier(name: str) -> bool:
    return _IDENTIFIER.fullmatch(name) is not None


def check_not_identifier(column: Column, name: str) -> None:
    """Refuse a column that labels the rows, where it was swept in without being named."""
    if isinstance(column, Factor):
        distinct = np.count_nonzero(column.counts()) if column.kind == "text" else 0
        found = distinct > max(20, len(column) / 2)
    else:
        found = (
            isinstance(column, np.ndarray)
            and sounds_like_identifier(name)
            and bool(np.all(np.nan_to_num(column) % 1 == 0))
            and len(np.unique(column)) > max(5, len(column) / 10)
        )
    if found:
        check_text(column, name)
        raise DataError(
            f"{name} looks like an identifier, not a covariate. Leave it out (. - {name} in a "
            "formula), or name it in the formula if you mean it."
        )
