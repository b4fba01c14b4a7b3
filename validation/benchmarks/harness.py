"""Time one job in pysurvstat and in its peers, after checking that the answers agree."""

import json
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# Each contender's time is its best of as many runs as fit in this many seconds; at least two,
# unless one run alone takes five times as long.
BUDGET = 3.0


@dataclass(frozen=True)
class R:
    """R code that sees the table as `data`, and whose value is the answer."""

    code: str
    setup: str = "library(survival)"


@dataclass(frozen=True)
class Job:
    """`ours` and each peer do the same work, and return numbers that agree within `tolerance`.

    A peer that is a number is a recorded time. `design_bytes` is the unit of our peak memory.
    """

    title: str
    data: pd.DataFrame
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any] | R | float] = field(default_factory=dict)
    tolerance: float = 1e-6
    design_bytes: int | None = None


def simulate(n: int, p: int, *, tied: bool, seed: int = 0) -> tuple[pd.DataFrame, str]:
    """Simulated proportional hazards with a third censored, and the formula with all columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    risk = X @ rng.normal(scale=p**-0.5, size=p)
    event, censor = 365 * rng.weibull(1.3, n) * np.exp(-risk / 1.3), rng.exponential(1000, n)
    data = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(p)])
    formula = f"Surv(time, event) ~ {' + '.join(data)}"
    follow_up = np.minimum(event, censor)
    outcome = {"time": np.ceil(follow_up) if tied else follow_up, "event": (event <= censor) * 1}
    return pd.concat([data, pd.DataFrame(outcome)], axis=1), formula


def time_python(work: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < (5 * BUDGET if len(times) < 2 else BUDGET):
        begin = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - begin)
    return min(times), answer


def time_r(peer: R, data: pd.DataFrame) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        data.to_numpy(float).T.tofile(Path(folder) / "data.bin")
        Path(folder, "job.R").write_text(f"""
            data <- as.data.frame(matrix(readBin("data.bin", "double", {data.size}), {len(data)}))
            names(data) <- c({json.dumps(list(data))[1:-1]})
            suppressMessages({{ {peer.setup} }})
            times <- c()
            while (sum(times) < (if (length(times) < 2) {5 * BUDGET} else {BUDGET})) {{
              begin <- Sys.time()
              answer <- {{ {peer.code} }}
              times <- c(times, as.numeric(Sys.time() - begin, units = "secs"))
            }}
            writeBin(c(min(times), as.numeric(answer)), "out.bin")
        """)
        subprocess.run(["Rscript", "job.R"], cwd=folder, check=True)
        out = np.fromfile(Path(folder) / "out.bin")
    return float(out[0]), out[1:]


def peak_bytes(work: Callable[[], Any]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.1 else f"{value:.3g} s"


HEADER = ["Work", "pysurvstat", "Peers", "Ratio to the fastest", "Peak memory"]


def run(job: Job) -> list[str]:
    """One row of the table."""
    job.ours()
    ours, answer = time_python(job.ours)
    times = {}
    for name, peer in job.peers.items():
        if isinstance(peer, float):
            times[name] = peer
            continue
        times[name], theirs = time_r(peer, job.data) if isinstance(peer, R) else time_python(peer)
        np.testing.assert_allclose(
            np.ravel(theirs), np.ravel(answer), job.tolerance, job.tolerance, err_msg=name
        )
    peak = peak_bytes(job.ours)
    memory = f"{peak / 1e6:,.1f} MB"
    if job.design_bytes:
        memory += f" ({peak / job.design_bytes:.1f} × X)"
    peers = "; ".join(f"{name} {_seconds(seconds)}" for name, seconds in times.items())
    ratio = f"**{min(times.values()) / ours:.1f}**" if times else ""
    return [job.title, _seconds(ours), peers, ratio, memory]
