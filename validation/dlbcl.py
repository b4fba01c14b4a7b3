"""The lymphoma study, which is read from a folder because it may not be redistributed."""

import os
import runpy
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parent.parent
FOLDER = Path(os.environ.get("PYSURVSTAT_DLBCL", ROOT.parent / "shared" / "data" / "dlbcl"))
EXAMPLE = ROOT / "docs" / "examples" / "dlbcl.py"


def load() -> tuple[pd.DataFrame, list[str]]:
    """The 222 patients with a known IPI, and the names of the gene columns."""
    return runpy.run_path(str(EXAMPLE))["read_study"](FOLDER)


def everyone() -> pd.DataFrame:
    """Time, event and the genes of all 240 patients."""
    patients = pd.read_csv(FOLDER / "patients.csv", index_col=0)
    outcome = {
        "time": patients["Follow-up (years)"],
        "event": patients["Status at follow-up"] == "Dead",
    }
    return (
        pd.DataFrame(outcome).astype(float).join(pd.read_csv(FOLDER / "genes.csv.gz", index_col=0))
    )
