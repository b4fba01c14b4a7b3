"""A fitted model becomes JSON values and a list of arrays."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.columns import label
from pysurvstat.core.errors import NotAvailableError
from pysurvstat.core.steps import FittedStep, Step
from pysurvstat.formula.syntax import Node
from pysurvstat.models.aft.distributions import DISTRIBUTIONS, Distribution
from pysurvstat.models.options import ROLES
from pysurvstat.models.results import Results
from pysurvstat.storage.absent import Absent
from pysurvstat.storage.schema import MODELS, RECORDS, RESULTS, record_name

_SCALARS = str | int | float | bool | np.generic | None


def _within(nodes: Any) -> Iterator[Node]:
    for node in filter(None, nodes):
        yield node
        yield from _within(node.args)


def _context(context: Any, nodes: Any) -> dict[str, Any]:
    """The entries that these expressions use. All but single values become None."""
    used = {node.value for node in _within(nodes) if node.kind in ("name", "call")}
    given = {name: value for name, value in (context or {}).items() if name in used}
    return {name: value if isinstance(value, _SCALARS) else None for name, value in given.items()}


def _trimmed(name: str, value: Any) -> dict[str, Any]:
    """Fields that are written in part, since the rest can describe single rows."""
    if name == "recipe":
        nodes = [*value.nodes.values(), *value.offsets, *value.strata]
        # The state also has the levels of clusters, which are identifiers.
        keys = {node.key for node in _within(nodes)}
        state = {key: own for key, own in value.state.items() if key in keys}
        return {"state": state, "context": _context(value.context, nodes)}
    if name in MODELS:
        given = {k: v for k, v in vars(value.options).items() if v is not None and k != "context"}
        options = {k: v for k, v in given.items() if k not in ROLES and isinstance(v, _SCALARS)}
        # Naming the rest stops a loaded model from being refitted without them.
        unset = {k for k, v in given.items() if isinstance(v, tuple | list) and not v}
        omitted = sorted(given.keys() - options.keys() - unset)
        context = _context(value.options.context, [value.source.formula.response])
        return {"options": options | {"context": context}, "omitted": omitted}
    return {}


class Writer:
    """Whatever JSON lacks is an object whose "$" says what it is."""

    def __init__(self, intervals: bool) -> None:
        self.intervals, self.arrays = intervals, list[np.ndarray]()
        self._places: dict[int, int] = {}

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"$": "float", "value": repr(value)}
        if isinstance(value, _SCALARS):
            return value
        if name := record_name(value):
            return self._record(name, value)
        if isinstance(value, list):
            return [self.write(own) for own in value]
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            if id(value) not in self._places:
                self._places[id(value)] = len(self.arrays)
                self.arrays.append(value)
            return {"$": "array", "value": self._places[id(value)]}
        if (found := _parts(value)) is not None:
            return {"$": found[0], "value": self.write(found[1])}
        internal = type(value).__module__.startswith("pysurvstat.") and not isinstance(value, Step)
        if internal or isinstance(value, Results | FittedStep):
            raise NotAvailableError(
                f"A model file has no record for {type(value).__name__}, and holds no code. "
                "Use pickle."
            )
        # What remains is a level or a tuned value, which is only shown or matched by its label.
        return label(value)

    def _record(self, name: str, value: Any) -> dict[str, Any]:
        record, fields = RECORDS[name], _trimmed(name, value)
        if name in RESULTS:
            value.report()
        wanted = record.kept.split() + record.means.split() * self.intervals
        wanted += [field for field in record.cached.split() if field in vars(value)]
        for field in wanted:
            if field not in fields and not isinstance(own := getattr(value, field), Absent):
                fields[field] = own
        fields |= {field: getattr(value, field) is not None for field in record.flagged.split()}
        return {"$": name} | {field: self.write(own) for field, own in fields.items()}


def _parts(value: Any) -> tuple[str, Any] | None:
    match value:
        case tuple():
            return "tuple", list(value)
        case frozenset() | set():
            return "set", sorted(value)
        case Mapping():
            return "dict", [list(pair) for pair in value.items()]
        case slice():
            return "slice", [value.start, value.stop]
        case Node():
            return "node", [value.kind, value.value, value.text, value.args, value.keywords]
        case Distribution():
            return "distribution", next(
                k for k, v in DISTRIBUTIONS.items() if v.title == value.title
            )
        case pd.Interval():
            return "interval", [value.left, value.right, value.closed]
        case pd.Timestamp():
            return "timestamp", value.isoformat()
        case pd.Index():
            return "index", [value.tolist(), list(value.names)]
        case pd.Series():
            return "series", [value.tolist(), value.index, value.name, value.dtype == object]
        case pd.DataFrame():
            return "frame", [dict(value.items()), value.index]
    return None
