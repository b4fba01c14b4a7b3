"""Time one job in pysurvstat and in its peers, after checking that the answers agree."""

import json
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Work = Callable[[], Any]

# A time is the best of the runs that fit in this many seconds: at least two, unless the first
# takes three times as long.
BUDGET = 0.7

HEADER = ["Work", "Input", "Formula", "Arrays", "Peers", "Ratio", "Peak memory"]


@dataclass(frozen=True)
class R:
    """R code that sees the table as `data`, and whose value is the answer."""

    code: str
    setup: str = ""


@dataclass(frozen=True)
class Peer:
    """`bare` marks a routine that takes arrays, and `tolerance` is how closely it must agree.

    `work` is a number of seconds for a peer that was timed once and cannot be installed.
    """

    name: str
    work: Work | R | float
    tolerance: float = 1e-6
    bare: bool = False


@dataclass(frozen=True)
class Job:
    """The same work through our two interfaces, where both exist, and through each peer."""

    title: str
    sample: Any
    formula: Work | None = None
    arrays: Work | None = None
    peers: list[Peer] = field(default_factory=list)


def time_python(work: Work) -> tuple[float, Any]:
    times, spent = [], 0.0
    while spent < (3 * BUDGET if len(times) < 2 else BUDGET):
        answer, begin = None, time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - begin)
        spent += times[-1]
    return min(times), answer


@cache
def _r() -> subprocess.Popen[str]:
    """One R process serves all jobs, since its packages take seconds to load."""
    command = ["R", "--no-echo", "--no-save"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def time_r(peer: R, data: pd.DataFrame) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        data.to_numpy(float).T.tofile(Path(folder) / "data.bin")
        Path(folder, "job.R").write_text(f"""
            data <- as.data.frame(matrix(readBin("data.bin", "double", {data.size}), {len(data)}))
            names(data) <- c({json.dumps(list(data))[1:-1]})
            suppressMessages({{ library(survival); set.seed(0); {peer.setup} }})
            times <- c()
            while (sum(times) < (if (length(times) < 2) {3 * BUDGET} else {BUDGET})) {{
              set.seed(0)
              begin <- Sys.time()
              answer <- {{ {peer.code} }}
              times <- c(times, as.numeric(Sys.time() - begin, units = "secs"))
            }}
            if (is.matrix(answer)) answer <- t(answer)
            writeBin(c(min(times), as.numeric(answer)), "out.bin")
            rm(list = ls())
        """)
        script, process = json.dumps(str(Path(folder) / "job.R")), _r()
        call = f'source({script}, chdir = TRUE); invisible(gc()); cat("done\\n")'
        print(call, file=process.stdin, flush=True)
        if "done\n" not in process.stdout:
            raise RuntimeError(f"R stopped at: {peer.code}")
        out = np.fromfile(Path(folder) / "out.bin")
    return float(out[0]), out[1:]


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def _flat(answer: Any) -> np.ndarray:
    return np.ravel(np.asarray(answer, dtype=float))


def _require_agreement(found: Any, wanted: Any, tolerance: float, name: str) -> None:
    np.testing.assert_allclose(_flat(found), _flat(wanted), tolerance, tolerance, err_msg=name)


def run(job: Job, *, with_peers: bool = True) -> list[str]:
    """One row of the table. A formula is measured against formulas, and arrays against all."""
    ours, answers, peak = {}, [], 0
    for interface, work in (("formula", job.formula), ("arrays", job.arrays)):
        if work is not None:
            work()
            ours[interface], answer = time_python(work)
            answers.append(answer)
            peak = max(peak, peak_bytes(work))
    _require_agreement(answers[-1], answers[0], 1e-9, f"{job.title}: our two interfaces")

    theirs = []
    for peer in job.peers if with_peers else ():
        if isinstance(peer.work, float):
            theirs.append((peer.work, peer))
            continue
        if isinstance(peer.work, R):
            taken, answer = time_r(peer.work, job.sample.frame)
        else:
            taken, answer = time_python(peer.work)
        _require_agreement(answer, answers[0], peer.tolerance, f"{job.title}: {peer.name}")
        theirs.append((taken, peer))
    theirs.sort(key=lambda pair: pair[0])

    ratios = []
    for interface, own in ours.items() if theirs else ():
        alike = [taken for taken, peer in theirs if interface == "arrays" or not peer.bare]
        ratio = (alike or theirs[0])[0] / own
        ratios.append(f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}")
    return [
        job.title,
        str(job.sample),
        *(seconds(ours[name]) if name in ours else "" for name in ("formula", "arrays")),
        "; ".join(f"{peer.name} {seconds(taken)}" for taken, peer in theirs),
        f"**{' / '.join(ratios)}**" * bool(ratios),
        f"{peak / 1e6:,.1f} MB",
    ]
