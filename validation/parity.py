"""Rewrite the parity table in docs/validation.md: ``python -m validation.parity``."""

from validation.features import FEATURES
from validation.pages import markdown_table, write_section


def table() -> str:
    rows, versions = [], {}
    for feature in FEATURES.values():
        worst = max(max(feature.errors(case).values()) for case in feature.cases)
        figures = [str(len(feature.cases)), f"{worst:.0e}", f"{feature.tolerance:.0e}"]
        rows.append([feature.title, feature.against, *figures])
        versions |= feature.reference["versions"]
    header = ["Feature", "Compared with", "Cases", "Worst error", "Tolerance"]
    stamp = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"{markdown_table(header, rows)}\n\nReferences: {stamp}."


if __name__ == "__main__":
    write_section("validation.md", "parity", table())
