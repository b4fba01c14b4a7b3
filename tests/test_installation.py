import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pysurvstat as ps

SCRIPT = """
import pysurvstat as ps
lung = ps.datasets.load("lung")
print(ps.__file__, ps.CoxPH.from_formula("Surv(time, status) ~ sex", lung).fit().summary())
"""


@pytest.mark.slow
def test_it_works_where_nothing_can_be_written(tmp_path):
    package = tmp_path / "pysurvstat"
    shutil.copytree(Path(ps.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even an administrator, whom permissions would not.
    for folder in [tmp_path, *(own.parent for own in package.rglob("__init__.py"))]:
        (folder / "__pycache__").touch()
    nowhere = str(tmp_path / "__pycache__")
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    before = sorted(tmp_path.rglob("*"))
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    # R's coxph gives -0.5310.
    assert done.stdout.startswith(str(package))
    assert "-0.531" in done.stdout
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("setup", ["pass", "gc.disable()", "gc.freeze()"])
def test_importing_leaves_the_garbage_collector_as_it_was(setup):
    code = f"""
import gc, weakref
{setup}
state = lambda: (gc.isenabled(), gc.get_freeze_count() > 0, gc.get_threshold())
before, loop = state(), type("Loop", (), {{}})()
loop.itself, alive = loop, weakref.ref(loop)
import pysurvstat
pysurvstat.Surv
del loop
gc.collect()
print(state() == before, alive())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "None"]
