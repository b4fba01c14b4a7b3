"""Run R on every case and rewrite reference/: ``python -m validation.regenerate [feature ...]``."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from validation.case import REFERENCE, Feature
from validation.data import load
from validation.features import FEATURES

SCRIPTS = Path(__file__).parent / "r"


def _export(name: str, folder: Path) -> dict[str, list[str]]:
    """Write a data set for R, and return the levels of its factors."""
    data = load(name)
    data.to_csv(folder / f"{name}.csv", index=False, na_rep="NA")
    factors = [column for column in data if isinstance(data[column].dtype, pd.CategoricalDtype)]
    return {column: [str(level) for level in data[column].cat.categories] for column in factors}


def regenerate(feature: Feature) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        levels = {case.dataset: _export(case.dataset, folder) for case in feature.cases}
        cases = [vars(case) | {"levels": levels[case.dataset]} for case in feature.cases]
        (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
        command = ["Rscript", "run.R", f"{feature.name}.R", str(folder)]
        # Text sorts as it does for most R users, whatever this machine's locale.
        locale = {"LC_ALL": "C.UTF-8", "R_ICU_LOCALE": "en_US"}
        subprocess.run(command, cwd=SCRIPTS, check=True, env=os.environ | locale)
        answers = json.loads((folder / "answers.json").read_text("utf-8"))
    # A line for each case keeps diffs readable.
    lines = ",\n".join(
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
        for key, value in answers["cases"].items()
    )
    text = f'{{"versions":{json.dumps(answers["versions"])},\n"cases":{{\n{lines}\n}}}}\n'
    (REFERENCE / f"{feature.name}.json").write_text(text, "utf-8")
    print(f"{feature.name}: {len(feature.cases)} cases")


if __name__ == "__main__":
    # The other references come from packages that conda-forge lacks, and stay as they are.
    for chosen in sys.argv[1:] or [n for n in FEATURES if (SCRIPTS / f"{n}.R").exists()]:
        regenerate(FEATURES[chosen])
