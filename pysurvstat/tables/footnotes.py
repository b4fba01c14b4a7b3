"""What a reader must know about the fits behind a table."""

from typing import Any

FITTED_MARK = "†"
FITTED_NOTE = "The p-value of a term fitted or selected on the same outcomes is no valid test."
_FACTS = ("Ties", "Weights", "Strata", "Variance", "Penalty")


def footnotes(models: dict[str, Any]) -> list[str]:
    """Each note once, headed by the models that it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for name, res in models.items():
        facts = res.facts()
        own = [f"Rows: {facts['Rows']}; events: {res.n_events:,}."]
        own += [f"{key}: {facts[key]}." for key in _FACTS if key in facts]
        own += res.step_remarks() + res.problems()
        own += ["NA: not estimable, being constant or aliased."] * bool(res.aliased)
        for note in own:
            about.setdefault(note, []).append(name)
    notes = [
        note if len(names) == len(models) else f"{', '.join(names)}. {note}"
        for note, names in sorted(about.items(), key=lambda item: not item[0].startswith("Rows"))
    ]
    if len(models) > 1 and len({res.rows_key for res in models.values()}) > 1:
        notes.append("The models were fitted on different rows.")
    if any(res.fitted_terms for res in models.values()):
        notes.append(f"{FITTED_MARK} {FITTED_NOTE}")
    return notes
