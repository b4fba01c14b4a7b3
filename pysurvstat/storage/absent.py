"""What stands in a loaded model for the parts that its file leaves out."""

from typing import Any, NoReturn

from pysurvstat.core.errors import NotAvailableError


class Absent:
    """Any use raises an error that says why, so that no method can answer without its data."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise NotAvailableError(self._reason)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_reason":
            raise AttributeError(name)
        self._refuse()

    def __repr__(self) -> str:
        return "<not saved>"

    __array__ = __array_ufunc__ = __array_function__ = _refuse
    __len__ = __iter__ = __getitem__ = __contains__ = __bool__ = __float__ = __index__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __invert__ = __neg__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __matmul__ = _refuse
    __truediv__ = __rtruediv__ = __pow__ = __and__ = __or__ = _refuse


ROWS = Absent(
    "This needs the training rows, which a saved model does not hold. Use the original fit."
)
MEANS = Absent(
    "Errors and intervals of a Cox model's predictions need covariate means that can reveal a "
    "patient's row, so a file holds them only after save(path, intervals=True)."
)
