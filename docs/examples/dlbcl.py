"""Li (2006) on the lymphoma study of Rosenwald et al. (2002): Table S1 and Figure S1.

    python docs/examples/dlbcl.py FOLDER

FOLDER holds patients.csv and genes.csv.gz; docs/lymphoma.md describes them and the results.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

import pysurvstat as ps

YEARS = np.arange(1, 11)
TERMS = {"IPI[T.Medium]": "IPI-Intermediate", "IPI[T.High]": "IPI-High"}
# Table S1 of the supplement to Li (2006), Bioinformatics 22:466.
PAPER = pd.DataFrame(
    [
        ("Model 1", "IPI-Intermediate", 1.06, 0.28, 1.9e-04),
        ("Model 1", "IPI-High", 1.77, 0.32, 4.4e-08),
        ("Model 2", "SIR", -0.15, 0.02, 1.3e-13),
        ("Model 3", "IPI-Intermediate", 1.24, 0.29, 1.6e-05),
        ("Model 3", "IPI-High", 2.22, 0.34, 4.1e-11),
        ("Model 3", "PSIR", 0.14, 0.02, 5.4e-13),
    ],
    columns=["Model", "Term", "Coefficient", "S.E.", "P-value"],
).set_index(["Model", "Term"])


def read_study(folder):
    """The patients with a known IPI, and the names of the gene columns."""
    patients = pd.read_csv(Path(folder) / "patients.csv", index_col=0, na_values="missing")
    genes = pd.read_csv(Path(folder) / "genes.csv.gz", index_col=0)
    clinical = pd.DataFrame(
        {
            "time": patients["Follow-up (years)"],
            "event": patients["Status at follow-up"].map({"Alive": 0, "Dead": 1}),
            "IPI": pd.Categorical(patients["IPI Group"], ["Low", "Medium", "High"]),
            "training": patients["Analysis Set"] == "Training",
        }
    )
    return clinical.join(genes).dropna(subset="IPI").copy(), list(genes)


def fit_models(train, genes, **settings):
    """IPI alone, the SIR score alone, and IPI with the partial SIR score."""
    sir = ps.SIR.spec(columns="genes", **settings)
    psir = ps.PartialSIR.spec(columns="genes", strata="IPI", **settings)
    recipes = {"Model 1": ("IPI", []), "Model 2": ("SIR", [sir]), "Model 3": ("IPI + PSIR", [psir])}
    return {
        name: ps.CoxKP.from_formula(
            f"Surv(time, event) ~ {terms}", train, blocks={"genes": genes}, steps=steps
        ).fit()
        for name, (terms, steps) in recipes.items()
    }


def figures(models):
    return ps.tables.regression(models, labels=TERMS).to_frame().set_index(["Model", "Term"])


def held_out_auc(models, test):
    y = ps.Surv(test["time"], test["event"])
    areas = {
        name: ps.metrics.auc(y, res.predict(test), YEARS, method="km")["estimate"]
        for name, res in models.items()
    }
    return pd.DataFrame(areas).rename(index=int).rename_axis("Year")


def range_check(data, genes, splits, seed):
    """Where each of the paper's 18 figures lies among those of random 148/74 splits.

    The sign of a direction is arbitrary, so coefficients are compared in absolute value.
    """
    rng = np.random.default_rng(seed)
    runs = [
        figures(fit_models(data.iloc[rng.permutation(len(data))[:148]], genes, pca=40, slices=2))
        for _ in range(splits)
    ]
    spread = pd.concat([run.abs().stack() for run in runs], axis=1)
    check = pd.DataFrame({"paper": PAPER.abs().stack()})
    check["2.5%"], check["97.5%"] = (spread.quantile(q, axis=1) for q in (0.025, 0.975))
    check["inside"] = check["paper"].between(check["2.5%"], check["97.5%"])
    return check


def figure_s1(train, test, genes, **settings):
    """Held-out AUC over time for each number of principal components."""
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    components = range(20, 121, 10)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(components)))
    for q, colour in zip(components, colours):
        areas = held_out_auc(fit_models(train, genes, **settings | {"pca": q}), test)
        for ax, name in zip(axes, ["Model 2", "Model 3"]):
            ax.plot(YEARS, areas[name], color=colour, marker="o", markersize=3, label=str(q))
    for ax, title in zip(axes, ["Model 2: SIR", "Model 3: IPI + PSIR"]):
        ax.axhline(0.5, color="grey", linestyle=":", linewidth=1)
        ax.set(title=title, xlabel="Years", xticks=YEARS)
    axes[0].set_ylabel("Held-out AUC")
    figure.legend(*axes[0].get_legend_handles_labels(), title="q", loc="outside right center")
    return figure


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=300, help="random splits in the range check")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("output"), help="folder for the figure")
    args = parser.parse_args(argv)
    for name in ("patients.csv", "genes.csv.gz"):
        if not (args.folder / name).is_file():
            parser.error(f"{args.folder} has no {name}")

    data, genes = read_study(args.folder)
    train, test = data[data["training"]], data[~data["training"]]
    settings = {"scale": True, "pca": 40, "slices": 2}
    models = fit_models(train, genes, **settings)
    print(ps.tables.regression(models, labels=TERMS, title="Table S1, on the study's training set"))

    print("\nBeside the paper, whose training set is not known and whose signs are arbitrary")
    both = pd.concat({"Here": figures(models), "Li (2006)": PAPER}, axis=1)
    forms = ["{:.2f}".format, "{:.2f}".format, "{:.1e}".format] * 2
    print(both.to_string(formatters=forms))

    print(f"\nAUC on the {len(test)} held-out patients")
    print(held_out_auc(models, test).T.round(3).to_string())

    print(f"\nThe paper's figures among {args.splits} random splits (unscaled genes)")
    check = range_check(data, genes, args.splits, args.seed)
    print(check.to_string(float_format="{:.3g}".format))
    print(f"{check['inside'].sum()} of {len(check)} lie inside the central 95% range.")

    args.output.mkdir(parents=True, exist_ok=True)
    figure_s1(train, test, genes, **settings).savefig(args.output / "figure_s1.png", dpi=150)
    print(f"\nWrote {args.output / 'figure_s1.png'}")
    return check


if __name__ == "__main__":
    main()
