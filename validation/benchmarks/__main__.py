"""Time pysurvstat beside its peers. A plain run of a suite rewrites its table in docs/speed.md."""

import argparse
import re
import warnings
from importlib import import_module

from validation.benchmarks import budgets, harness
from validation.benchmarks.samples import Shapes
from validation.pages import markdown_table, write_section

SUITES = (
    "regressions",
    "diagnostics",
    "groups",
    "learners",
    "predictions",
    "workflow",
    "reports",
    "budgets",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m validation.benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--seed", type=int, default=0, help="draw other data, of other sizes")
    parser.add_argument("--only", default="", help="a pattern that the work and input must match")
    parser.add_argument("--no-peers", action="store_true", help="time pysurvstat alone")
    args = parser.parse_args()
    if unknown := set(args.suites).difference(SUITES):
        parser.error(f"there is no suite {unknown.pop()!r}")
    warnings.filterwarnings("ignore", module="lifelines|sksurv|autograd|survival")

    for suite in args.suites or SUITES:
        if suite == "budgets":
            header, found = budgets.HEADER, budgets.rows()
        else:
            jobs = import_module(f"validation.benchmarks.{suite}").jobs(Shapes(args.seed))
            wanted = (job for job in jobs if re.search(args.only, f"{job.title}, {job.sample}"))
            header = harness.HEADER
            found = (harness.run(job, with_peers=not args.no_peers) for job in wanted)
        rows = []
        for row in found:
            rows.append(row)
            print(*row, sep=" | ", flush=True)
        if not (args.seed or args.only or args.no_peers):
            write_section("speed.md", suite, markdown_table(header, rows))


if __name__ == "__main__":
    main()
