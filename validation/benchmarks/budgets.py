"""Limits on memory and start-up time. Each is measured in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pysurvstat
from validation.benchmarks.harness import seconds

HEADER = ["Work", "Measured", "Limit"]

_PRELUDE = """
import resource, time
import numpy as np, pysurvstat as ps
from validation.benchmarks.samples import Sample
from validation.benchmarks.harness import peak_bytes
def timed(work):
    begin = time.perf_counter()
    work()
    return time.perf_counter() - begin
warm = Sample(2000, 10, False, 0)
"""
_HUGE = """
ps.CoxPH(warm.y(), warm.X).fit()
rng = np.random.default_rng(0)
X = rng.normal(size=(10_000_000, 20))
death, lost = rng.exponential(np.exp(-X[:, 0])), rng.exponential(2, len(X))
y = ps.Surv(np.minimum(death, lost), death <= lost)
del death, lost
taken = timed(lambda: ps.CoxPH(y, X).fit().bse)
print(taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""
_MEDIANS = """
res, new = ps.{}.from_formula(warm.formula, warm.frame).fit(), Sample(1_000_000, 10, False, 0).frame
res.predict_survival(warm.frame).median()
print(timed(lambda: print(peak_bytes(lambda: res.predict_survival(new).median()))))
"""
_DOT = """
ps.CoxNet.from_formula(warm.formula, warm.frame).design()
data = Sample(240, 7399, False, 0).part()
print(timed(lambda: ps.CoxNet.from_formula("Surv(time, event) ~ .", data).design().X))
"""
_IMPORTS = "import statsmodels.base.model, formulaic"
_SCRIPT = """
import pysurvstat as ps
lung = ps.datasets.load("lung")
print(ps.CoxPH.from_formula("Surv(time, status) ~ age + sex", lung).fit().summary())
"""


def _python(code: str, **options: object) -> str:
    command = [sys.executable, "-c", code]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def _measure(code: str) -> list[float]:
    return [float(word) for word in _python(_PRELUDE + code).split()]


def _start_up() -> Iterator[list[str]]:
    """A copy of the package, compiled to bytecode as pip leaves it, has no kernel cached."""
    with tempfile.TemporaryDirectory() as folder:
        package, skip = Path(folder) / "pysurvstat", shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(pysurvstat.__file__).parent, package, ignore=skip)
        subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)
        env = {name: text for name, text in os.environ.items() if name != "NUMBA_CACHE_DIR"}

        def timed(code: str) -> float:
            begin = time.perf_counter()
            _python(code, cwd=folder, env=env)
            return time.perf_counter() - begin

        first = timed(_SCRIPT)
        base, later = map(min, zip(*((timed(_IMPORTS), timed(_SCRIPT)) for _ in range(9))))
    yield ["A script with one Cox summary, less the imports", seconds(later - base), "0.7 s"]
    yield ["The same the first time, compilation included", seconds(first - base), "6 s"]


def rows() -> Iterator[list[str]]:
    taken, peak = _measure(_HUGE)
    work = "Cox, 10,000,000 × 20; the whole process"
    yield [work, f"{peak / 1e9:.1f} GB, in {seconds(taken)}", "6 GB"]
    for family in ("CoxKP", "CoxNet", "AFT", "MTLR", "RandomSurvivalForest", "SIR"):
        peak, taken = _measure(_MEDIANS.format(family))
        work = f"Medians of 1,000,000 subjects, {family}"
        yield [work, f"{peak / 1e9:.2f} GB, in {seconds(taken)}", "1 GB"]
    yield ["`.` over 7,399 columns, the first time", seconds(*_measure(_DOT)), "0.3 s"]
    yield from _start_up()
