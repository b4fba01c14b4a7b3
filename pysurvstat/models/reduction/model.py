"""The SIR model classes, which also serve as steps before another model."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import Factor, cross
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.linear import column_moments, reciprocal
from pysurvstat.core.partial_likelihood import PartialLikelihood
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.steps import Training
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.building import build_design
from pysurvstat.formula.design import Design, Needs
from pysurvstat.formula.source import Source
from pysurvstat.models.base import Model, Spec
from pysurvstat.models.options import Controls, Options
from pysurvstat.models.reduction.directions import Whitened, components
from pysurvstat.models.reduction.results import Reduction, SIRResults
from pysurvstat.models.reduction.slicing import double_slices


@dataclass(frozen=True, kw_only=True, eq=False)
class SIROptions(Options):
    pca: int | None = None
    scale: bool = False
    slices: Any = "auto"
    n_directions: int | None = None
    columns: Any = None
    name: str | None = None

    def check(self) -> None:
        checks.flag("scale", self.scale)
        for option in ("pca", "n_directions"):
            if getattr(self, option) is not None:
                checks.count(option, getattr(self, option))
        if not hasattr(self.slices, "__len__"):
            checks.count("slices", self.slices)
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise OptionError(f"name must be a column name, not {self.name!r}.")

    def row_inputs(self) -> dict[str, Any]:
        automatic = isinstance(self.slices, str) and self.slices == "auto"
        labelled = hasattr(self.slices, "__len__") and not automatic
        return super().row_inputs() | {"slices": self.slices if labelled else None}


@dataclass(frozen=True, kw_only=True, eq=False)
class PartialSIROptions(SIROptions):
    strata: Any = None


class SIRSpec(Spec):
    """A recipe that is also a step: it replaces `columns` with their leading score."""

    def grouping(self) -> list[str]:
        strata = getattr(self.options, "strata", None)
        return [strata] if isinstance(strata, str) else strata if isinstance(strata, list) else []

    def reads(self, training: Training, *, strict: bool = False) -> list[str]:
        """With no `columns`, all that the formula does not name or use for something else."""
        options: Any = self.options
        if options.columns is not None:
            names = training.resolve(options.columns, strict=strict)
        else:
            taken = training.reserved | training.named
            names = [name for name in training.table.names if name not in taken]
        groups = self.grouping()
        return [name for name in names if name not in groups]

    def learn(self, training: Training) -> SIRResults:
        options: Any = self.options
        inputs = options.row_inputs()
        if any(not isinstance(v, str | list | None) for v in inputs.values()):
            raise OptionError("In a step, give strata, slices and subset as column names.")
        source = Source.for_step(
            training, self.reads(training, strict=True), weighted=False, **inputs
        )
        options = replace(options, columns=None, n_directions=options.n_directions or 1)
        return self.family.from_source(source, options).fit()


class SIR(Model[SIROptions, SIRResults]):
    """Sliced inverse regression for censored outcomes.

    Events and censored rows are each cut into slices of time. The directions are those along
    which the slices' means differ most, relative to the covariance of the columns.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    X : DataFrame or array_like
    pca : int, optional
        First reduce X to this many principal components of the training rows. Needed when there
        are about as many columns as rows, or more.
    scale : bool
        Standardise the columns before that.
    slices : "auto", int, str or array_like
        How many slices to cut from the events and from the censored rows, at type-7 quantiles
        closed on the right; or each row's slice, as labels or a column name. "auto" keeps
        slices large; see the manual.
    n_directions : int, optional
        How many scores `transform` gives: by default all, and one in a step.
    columns : str or list of str, optional
        The columns to reduce, in place of all. In a step this can name a block.
    name : str, optional
        The leading score's name; later ones add 2, 3, ... The default is "SIR" or "PSIR".

    References
    ----------
    Li, Wang and Chen (1999), Annals of Statistics 27:1. Li (2006), Bioinformatics 22:466.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> pbc = ps.datasets.load("pbc")
    >>> formula = "Surv(time, status == 2) ~ age + log(bili) + albumin"
    >>> list(ps.SIR.from_formula(formula, pbc, slices=2).fit().transform(pbc))
    ['SIR', 'SIR2', 'SIR3']
    """

    Options: ClassVar[type[Any]] = SIROptions
    Spec = SIRSpec
    needs = Needs(responses=("right",))
    score_name: ClassVar[str] = "SIR"

    def design(self) -> Design:
        source, columns = self.source, self.options.columns
        if columns is not None:
            if self.formula:
                raise OptionError("columns= is for steps and arrays; a formula names its own.")
            source = source.only(Training(source.table, source.y).resolve(columns))
        return build_design(source, self.data_needs(), self.options.context)

    def _groups(self, design: Design) -> Ints:
        return np.zeros(len(design.y), dtype=np.intp)

    def _slices(self, design: Design, group: Ints) -> Ints:
        if "slices" in design.others:
            groups = Factor(group, tuple(range(group.max() + 1)))
            return cross([groups, design.others["slices"]]).codes
        count = None if isinstance(self.options.slices, str) else self.options.slices
        sets = RiskSets(design.y)
        return double_slices(sets.unsort(sets.time[sets.slot]), design.y.event, group, count)

    def fit_design(self, design: Design, controls: Controls) -> SIRResults:
        options, group = self.options, self._groups(design)
        (n, p), n_groups = design.X.shape, int(group.max()) + 1
        size = options.pca or p
        if not p:
            raise DataError(f"{type(self).__name__} needs at least one column to reduce.")
        if size >= n - n_groups:
            raise DataError(
                f"{size:,} {'components' if options.pca else 'columns'} would fit {n:,} rows "
                f"perfectly. Set pca= to far fewer, such as {max(n // 10, 1)}."
            )
        remedy = "Use fewer columns."
        limits.enforce(size, limits.SQUARE_COLUMNS, "columns to decompose", remedy)
        slices = self._slices(design, group)
        if (contrasts := int(slices.max()) + 1 - n_groups) < 1:
            raise DataError("Each group has only one slice. Ask for more with slices=2.")

        center, deviation = column_moments(design.X)
        factor = reciprocal(deviation) if options.scale else (deviation > 0) * 1.0
        X = design.X - center
        X *= factor
        axes, explained = components(X, options.pca) if options.pca else (None, 1.0)
        whitened = Whitened.of(X if axes is None else X @ axes, group)
        eigenvalues, vectors = whitened.solve(slices)
        vectors = vectors[:, :contrasts]
        if (options.n_directions or 0) > vectors.shape[1]:
            raise DataError(f"These slices and columns give only {vectors.shape[1]} directions.")
        vectors = vectors * _risk_signs(design, whitened.rows @ vectors)
        directions = whitened.back @ vectors
        directions /= np.linalg.norm(directions, axis=0)
        loadings = (directions if axes is None else axes @ directions) * factor[:, None]
        eigenvalues = np.pad(eigenvalues[:contrasts], (0, len(vectors)))[: len(vectors)]
        found = Reduction(eigenvalues, directions, loadings, center, explained, whitened.free)
        return SIRResults(self, design, found, slices, contrasts, whitened.rows)


class PartialSIR(SIR):
    """Partial sliced inverse regression: `SIR` within the levels of a categorical variable.

    Each group is centred and sliced on its own, and the groups' covariances are pooled by their
    sizes. The directions then hold what the columns add to the grouping.

    Parameters
    ----------
    strata : str or array_like
        The groups. In a formula, write ``strata(IPI)``. The other parameters are those of `SIR`.

    References
    ----------
    Chiaromonte, Cook and Li (2002), Annals of Statistics 30:475. Li (2006), Bioinformatics 22:466.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> data = ps.datasets.load("gse7390")
    >>> step = ps.PartialSIR.spec(columns="genes", strata="er", pca=10, name="PSIR")
    >>> genes = {"genes": [name for name in data if name.startswith("X")]}
    >>> formula = "Surv(time, event) ~ er + PSIR"
    >>> list(ps.CoxKP.from_formula(formula, data, blocks=genes, steps=[step]).fit().params.index)
    ['er[T.positive]', 'PSIR']
    """

    Options = PartialSIROptions
    score_name = "PSIR"

    def _groups(self, design: Design) -> Ints:
        if design.strata is None:
            raise OptionError("PartialSIR needs groups: pass strata=, or write strata(group).")
        return design.strata.codes


def _risk_signs(design: Design, scores: Floats) -> Floats:
    """The sign of each score's Cox coefficient, which is that of its gradient at zero."""
    sets = RiskSets(design.y, design.strata_codes)
    likelihood = PartialLikelihood(sets, sets.sort_weights(None), efron=True)
    residuals = likelihood.observed - likelihood.hazards(np.zeros(len(scores))).expected
    return np.where(sets.unsort(residuals) @ scores < 0, -1.0, 1.0)
