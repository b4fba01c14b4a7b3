"""JSON values and arrays become a fitted model. Only listed classes and fields are built."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.errors import OptionError, listing
from pysurvstat.formula.syntax import Node
from pysurvstat.models.aft.distributions import DISTRIBUTIONS
from pysurvstat.storage.absent import MEANS, ROWS
from pysurvstat.storage.consistency import check
from pysurvstat.storage.schema import MODELS, RECORDS


def _index(values: list[Any], names: list[Any]) -> pd.Index:
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(values, names=names)
    return pd.Index(values, name=names[0])


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "set": frozenset,
    "dict": dict,
    "slice": lambda parts: slice(*parts),
    "node": lambda parts: Node(*parts),
    "distribution": lambda name: DISTRIBUTIONS[name],
    "interval": lambda parts: pd.Interval(*parts),
    "timestamp": pd.Timestamp,
    "index": lambda parts: _index(*parts),
    "series": lambda parts: pd.Series(parts[0], parts[1], object if parts[3] else None, parts[2]),
    "frame": lambda parts: pd.DataFrame(parts[0], parts[1]),
}


def _bare(family: Any, fields: dict[str, Any]) -> Any:
    """An instance with these attributes. Constructors would need the rows."""
    if issubclass(family, tuple):
        return family(**fields)
    built = object.__new__(family)
    for name, value in fields.items():
        object.__setattr__(built, name, value)
    return built


class Reader:
    """`read` is json's ``object_hook``, so it sees the innermost objects first."""

    def __init__(self, arrays: list[np.ndarray], context: Mapping[str, Any]) -> None:
        self.arrays, self.context = arrays, context

    def read(self, given: dict[str, Any]) -> Any:
        name = given["$"]
        if name == "array":
            return self.arrays[given["value"]]
        if name in _BUILDERS:
            return _BUILDERS[name](given["value"])
        record = RECORDS[name]
        family = record.family()
        fields: dict[str, Any] = dict.fromkeys(record.absent.split(), ROWS)
        fields |= {field: given[field] for field in record.kept.split()}
        fields |= {field: ROWS if given[field] else None for field in record.flagged.split()}
        fields |= {field: given[field] for field in record.cached.split() if field in given}
        fields |= {field: given.get(field, MEANS) for field in record.means.split()}
        if name == "recipe":
            fields["context"] = self._context(given["context"])
        if name in MODELS:
            options = given["options"] | {"context": self._context(given["options"]["context"])}
            options |= dict.fromkeys(given["omitted"], ROWS)
            known = family.Options.__dataclass_fields__
            fields["options"] = _bare(
                family.Options, {k: options[k] for k in known if k in options}
            )
        built = _bare(family, fields)
        check(name, built)
        return built

    def _context(self, saved: dict[str, Any]) -> dict[str, Any]:
        wanted = [name for name, value in saved.items() if value is None]
        if lacking := [name for name in wanted if name not in self.context]:
            raise OptionError(
                f"This model uses {listing(lacking)} from context=, which a file does not hold. "
                f"Call load(path, context={{{lacking[0]!r}: ...}})."
            )
        return saved | {name: self.context[name] for name in wanted}
