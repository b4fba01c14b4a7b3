"""Tuning one model's options."""

from dataclasses import dataclass
from typing import Any, Self

from pysurvstat.core.errors import OptionError
from pysurvstat.models.base import Model, Spec
from pysurvstat.selection.cross_validation import require_model
from pysurvstat.selection.grids import Grid, default_grid, expand
from pysurvstat.selection.selector import Candidate, Selector, SelectorOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class TunedOptions(SelectorOptions):
    learner: Spec
    grid: Grid | None = None


class Tuned(Selector[TunedOptions]):
    """A model whose options are chosen by inner cross-validation; see `tune`."""

    Options = TunedOptions

    @property
    def title(self) -> str:
        return f"tuned {self.options.learner.family.__name__}"

    def _learner(self) -> Model:
        return self.options.learner.family.from_source(self.source, self.options.learner.options)

    def update(self, rows: Any = None, **options: Any) -> Self:
        """As `Model.update`. Options that are not `tune`'s own go to the model being tuned."""
        own = {name: options.pop(name) for name in list(options) if name in _OWN}
        model = self._learner().update(rows, **options)
        changed: dict[str, Any] = (
            self.options.as_dict() | own | {"learner": Spec(type(model), model.options)}
        )
        tuned = self.from_source(model.source, TunedOptions(**changed))
        return (
            tuned.grouped(changed["groups"])
            if "groups" in own or hasattr(rows, "columns")
            else tuned
        )

    def candidates(self) -> list[Candidate]:
        model, grid = self._learner().grouped(None), self.options.grid
        grid = default_grid(model) if grid is None else grid
        if not grid:
            raise OptionError(f"{type(model).__name__} has no default grid. Give one.")
        return [Candidate(*pair) for pair in expand(model, grid)]


_OWN = {"grid", "metric", "folds", "repeats", "seed", "groups", "tau", "risk"}


def tune(
    model: Any,
    grid: Grid | None = None,
    metric: str = "ibs",
    folds: int = 5,
    seed: int = 0,
    *,
    repeats: int = 1,
    groups: Any = None,
    tau: float | None = None,
    risk: str = "rmst",
) -> Tuned:
    """An unfitted model that picks its options by cross-validation when it is fitted.

    Parameters
    ----------
    model : Model
    grid : dict or list of dict, optional
        Options and their values; all combinations are tried. A step's option goes by its own
        name, or as ``"steps.0.pca"`` if that is ambiguous. By default: `l2` for Cox and AFT, `C1`
        for MTLR, `n_trees` and `node_size` for the forest, `penalty` for CoxNet, and `pca` and
        `slices` for SIR or a model with a SIR step.
    metric : {"ibs", "c_index", "mae_margin", "auc"}
    folds, seed, repeats, groups, tau, risk
        As in `cross_validate`.

    Returns
    -------
    Model
        Its ``fit()`` gives `SelectionResults`, and `cross_validate` of it is nested.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> model = ps.CoxKP.from_formula("Surv(time, status) ~ .", ps.datasets.load("veteran"))
    >>> ps.tune(model, {"l2": [1, 10_000]}).fit().best_options
    {'l2': 1}
    """
    require_model(model, "tune")
    options = TunedOptions(
        learner=Spec(type(model), model.options),
        grid=grid,
        metric=metric,
        folds=folds,
        repeats=repeats,
        seed=seed,
        groups=groups,
        tau=tau,
        risk=risk,
        context=model.options.context,
    )
    tuned = Tuned.from_source(model.source, options).grouped(groups)
    tuned.candidates()
    return tuned
