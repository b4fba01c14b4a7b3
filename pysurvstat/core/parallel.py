"""The parallel map. Work goes through joblib, so a Dask cluster can take it too."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# A run that ends sooner shows no bar, unless one is asked for.
_PATIENCE = 3.0


def workers(n_jobs: int | None) -> int:
    """How many workers `n_jobs` means under joblib's current back end."""
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> Any:
    """A context in which BLAS neither competes with workers nor rounds by its number of threads."""
    return _libraries().limit(limits=1, user_api="blas")


def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    n_jobs: int | None,
    progress: bool | None = False,
    label: str = "",
    threads: bool = False,
) -> list[R]:
    """`function` of each item, in order. `threads` is for kernels, which share memory.

    `progress` of None shows a bar on a long run if someone is watching.
    """
    if n_jobs == 1 or len(items) < 2:
        results = map(function, items)
    else:
        import joblib

        pool = joblib.Parallel(
            n_jobs, return_as="generator", require="sharedmem" if threads else None
        )
        results = pool(joblib.delayed(function)(item) for item in items)
    if progress is False:
        return list(results)
    from tqdm.auto import tqdm

    quiet = {} if progress else {"delay": _PATIENCE, "disable": None, "leave": False}
    return list(tqdm(results, desc=label, total=len(items), **quiet))
