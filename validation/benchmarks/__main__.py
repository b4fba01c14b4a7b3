"""Rewrite the tables in docs/speed.md: ``python -m validation.benchmarks [suite ...]``."""

import sys
from importlib import import_module

from validation.benchmarks.harness import HEADER, run
from validation.pages import markdown_table, write_section

SUITES = ("cox", "analysis", "learners", "metrics")

if __name__ == "__main__":
    for suite in sys.argv[1:] or SUITES:
        rows = []
        for job in import_module(f"validation.benchmarks.{suite}").jobs():
            rows.append(run(job))
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
        write_section("speed.md", suite, markdown_table(HEADER, rows))
