"""Names for the array types in signatures."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The names tell the reader the dtype. NumPy's stubs infer it too poorly to check it.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
