"""Speed against the peers, as ratios within one run. docs/speed.md has the results."""
