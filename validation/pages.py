"""Measured figures go into the manual between markers, so that each stands once."""

from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_section(page: str, name: str, text: str) -> None:
    """Print `text`, and put it between ``<!-- name -->`` and ``<!-- end -->`` on a page."""
    print(text)
    before, marker, rest = (DOCS / page).read_text("utf-8").partition(f"<!-- {name} -->")
    if not marker:
        raise LookupError(f"docs/{page} has no section marked {name!r}.")
    after = rest[rest.index("<!-- end -->") :]
    (DOCS / page).write_text(f"{before}{marker}\n{text}\n{after}", "utf-8")
