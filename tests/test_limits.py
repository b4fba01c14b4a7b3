"""Input past a limit is refused before it can use much memory or time."""

import subprocess
import sys

import pytest

SCRIPT = """
import resource
import numpy as np, psutil, pysurvstat as ps

n, rng = 300_000, np.random.default_rng(0)
data = {"t": rng.exponential(size=n), "x": rng.normal(size=n), "id": np.arange(n)}

def cox(terms, response="Surv(t)", **options):
    return ps.CoxPH.from_formula(f"{response} ~ {terms}", data, **options).fit()

curves = cox("x").predict_survival()
room = psutil.Process().memory_info().vms + 2**30
resource.setrlimit(resource.RLIMIT_AS, (room, room))
for attempt in (
    lambda: cox("(" * 5000 + "x" + ")" * 5000),
    lambda: cox("x + " * 400_000 + "x"),
    lambda: cox(" * ".join(f"I(x + {k})" for k in range(40))),
    lambda: cox("factor(id %% 5000)"),
    lambda: cox("x", "Surv(ceiling(t))", ties="exact"),
    lambda: curves.at(np.arange(10_000)),
    lambda: ps.split_follow_up("Surv(t)", data, "events"),
    lambda: ps.logrank("Surv(t) ~ id", data),
    lambda: ps.RandomSurvivalForest.from_formula("Surv(t) ~ x", data, n_trees=10**6).fit(),
    lambda: ps.tables.baseline(data, ["x"], by="id"),
):
    try:
        attempt()
    except ps.LimitError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_refusals_fit_under_a_cap_on_memory():
    found = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=300
    )
    assert found.stdout.split() == ["refused"] * 10, found.stderr
