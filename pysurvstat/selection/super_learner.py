"""The super learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError, suggest
from pysurvstat.core.steps import check_steps
from pysurvstat.models.aft import AFT
from pysurvstat.models.base import Spec
from pysurvstat.models.cox import CoxKP
from pysurvstat.models.forest import RandomSurvivalForest
from pysurvstat.models.mtlr import MTLR
from pysurvstat.selection.grids import Grid, check_grid, default_grid, expand
from pysurvstat.selection.preparing import Impute
from pysurvstat.selection.selecting import KeepOnly, SelectCoxNet
from pysurvstat.selection.selector import Candidate, Selector, SelectorOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class SuperLearnerOptions(SelectorOptions):
    learners: Mapping[str, Spec] | None = None
    grids: Mapping[str, Grid] | None = None
    feature_sets: Mapping[str, Sequence[Any]] | None = None
    method: str = "select"

    def check(self) -> None:
        super().check()
        checks.choice("method", self.method, ("select", "stack"))
        if self.method == "stack" and self.metric != "ibs":
            raise OptionError(
                'method="stack" minimises the integrated Brier score: use metric="ibs".'
            )
        for name in ("learners", "feature_sets"):
            if (given := getattr(self, name)) is not None and not (
                isinstance(given, Mapping) and given
            ):
                raise OptionError(f"{name} must be a dict with at least one entry.")
        learners = self.all_learners()
        if not all(
            isinstance(spec, Spec) and hasattr(spec.options, "steps") for spec in learners.values()
        ):
            raise OptionError(
                'learners must be recipes of predictive models, as in {"cox": CoxKP.spec()}.'
            )
        if self.grids is not None and not isinstance(self.grids, Mapping):
            raise OptionError('grids must be a dict by learner, such as {"cox": {"l2": [1, 10]}}.')
        for name, grid in (self.grids or {}).items():
            if name not in learners:
                raise OptionError(
                    f"grids names {name!r}, which is no learner.{suggest(name, learners)}"
                )
            check_grid(grid)
        for items in (self.feature_sets or {}).values():
            check_steps(_split(items)[1])

    def all_learners(self) -> Mapping[str, Spec]:
        return self.learners or {
            "aft": AFT.spec(zero_times="half_min"),
            "cox": CoxKP.spec(),
            "mtlr": MTLR.spec(),
            "forest": RandomSurvivalForest.spec(seed=self.seed),
        }

    def all_feature_sets(self) -> Mapping[str, Sequence[Any]]:
        """By default everything, and each block alone if there are several; each also selected."""
        if self.feature_sets:
            return self.feature_sets
        blocks = list(self.blocks or ())
        sets = {"all": [], **{name: [name] for name in blocks if len(blocks) > 1}}
        select = SelectCoxNet(seed=self.seed)
        return sets | {" ".join([*items, "selected"]): [*items, select] for items in sets.values()}


def _split(items: Any) -> tuple[tuple[str, ...], list[Any]]:
    """A feature set's names of blocks and columns, and its steps."""
    items = items if isinstance(items, list | tuple) else [items]
    names = tuple(item for item in items if isinstance(item, str))
    return names, [item for item in items if not isinstance(item, str)]


class SuperLearner(Selector[SuperLearnerOptions]):
    """Choose the learner, its options and its features by cross-validation, and then refit.

    Missing covariates are imputed in each training fold, except for a forest that needs no
    selection, which takes them as they are. `cross_validate` of this model is nested.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    X : DataFrame or array_like
    learners : dict, optional
        Recipes by name. By default "aft" (Weibull), "cox" (`CoxKP`), "mtlr" and "forest".
    grids : dict, optional
        A grid for any learner, as in `tune`; ``{}`` leaves it untuned. The others get the default.
    feature_sets : dict, optional
        Lists by name, each of blocks or columns to use (all, if it has none) and of steps. By
        default all the covariates, and each block alone if there are several; each with and
        without `SelectCoxNet`.
    method : {"select", "stack"}
        "stack" averages the curves of each learner's best candidate, with the weights that give
        the least out-of-fold integrated Brier score.
    metric : {"ibs", "c_index", "mae_margin"}
        Kuan et al. use "mae_margin", which favours over-shrunk models under censoring.
    folds, seed, repeats, groups, tau, risk
        As in `cross_validate`.
    subset, blocks, steps, context : optional
        As in `CoxPH`. These steps come before those of a feature set.

    References
    ----------
    Kuan et al. (2023), on individual survival curves in amyotrophic lateral sclerosis.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> veteran, learners = ps.datasets.load("veteran"), {"cox": ps.CoxKP.spec()}
    >>> model = ps.SuperLearner.from_formula("Surv(time, status) ~ .", veteran, learners=learners)
    >>> model.fit().best_options["learner"]
    'cox'
    """

    Options = SuperLearnerOptions

    @property
    def title(self) -> str:
        return "super learner"

    def candidates(self) -> list[Candidate]:
        options, source, found = self.options, self.grouped(None).source, []
        impute, restrictions = Impute(), dict[tuple[str, ...], KeepOnly]()
        for features, items in options.all_feature_sets().items():
            names, own = _split(items)
            first = [restrictions.setdefault(names, KeepOnly(names))] if names else []
            for learner, spec in options.all_learners().items():
                before, after = list(options.steps), [*own, *spec.options.steps]  # type: ignore[attr-defined]
                raw = spec.family.needs.raw and not before and not after
                # Steps of the whole model may make columns that a feature set names.
                steps = [impute, *before, *first] if before else first + [impute] * (not raw)
                blocks = {**(options.blocks or {}), **(spec.options.blocks or {})}  # type: ignore[attr-defined]
                context = {**(options.context or {}), **(spec.options.context or {})}
                recipe = spec.update(steps=steps + after, blocks=blocks, context=context)
                model = recipe.bind(source)
                grid = (options.grids or {}).get(learner, default_grid(model, steps=False))
                labels = {"learner": learner, "features": features}
                found += [Candidate(labels | point, own) for point, own in expand(model, grid)]
        return found

    def members(self, board: pd.DataFrame) -> list[int]:
        if self.options.method == "select":
            return super().members(board)
        return list(board.index[~board["learner"].duplicated()])

    def remarks(self) -> list[str]:
        specs, zeros = self.options.all_learners().values(), int((self.y.time == 0).sum())
        if zeros and any(getattr(spec.options, "zero_times", "") == "half_min" for spec in specs):
            return [f"The AFT counts {zeros:,} times of zero as half the smallest positive time."]
        return []
