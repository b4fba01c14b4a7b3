"""Making and checking (start, stop] rows."""

from pysurvstat.preparation.intervals import build_intervals, check_intervals, split_follow_up

__all__ = ["build_intervals", "check_intervals", "split_follow_up"]
