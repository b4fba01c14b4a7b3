"""Any model as a scikit-learn estimator. This needs the ``sklearn`` extra."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import DataError
from pysurvstat.core.surv import Surv
from pysurvstat.models.base import Spec
from pysurvstat.selection.scoring import METRICS, Scorer

__all__ = ["SurvivalEstimator", "scorer", "structured"]


def structured(y: Surv) -> np.ndarray:
    """Outcomes as scikit-survival's structured array, which scikit-learn can split."""
    y.require(("right",), "scikit-learn")
    out = np.empty(len(y), dtype=[("event", bool), ("time", float)])
    out["event"], out["time"] = y.event, np.where(y.missing, np.nan, y.time)
    return out


def _as_surv(y: Any) -> Surv:
    if isinstance(y, Surv):
        return y
    names = getattr(getattr(y, "dtype", None), "names", None)
    if not names or len(names) != 2 or y.dtype[0].kind != "b":
        raise DataError("y must be a Surv, or a structured array of a boolean event and a time.")
    return Surv(y[names[1]], y[names[0]])


class SurvivalEstimator(BaseEstimator):
    """A model for ``Pipeline`` and ``GridSearchCV``; its options are the parameters.

    Parameters
    ----------
    model : type or Spec
        A model class such as `CoxPH`, or a recipe from its ``spec``.
    **options
        Options of the model.

    Attributes
    ----------
    results_ : the fitted results
    """

    def __init__(self, model: Any, **options: Any) -> None:
        self.model, self.options = model, options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model, **self.options}

    def set_params(self, **params: Any) -> Self:
        self.model = params.pop("model", self.model)
        self.options = self.options | params
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        spec = self.model if isinstance(self.model, Spec) else self.model.spec()
        weights = {} if sample_weight is None else {"weights": sample_weight}
        self.results_ = spec.update(**self.options, **weights)(_as_surv(y), X).fit()
        self.scorer_ = Scorer.of(self.results_.design.y, None, "rmst")
        return self

    def predict_survival(self, X: Any) -> SurvivalCurves:
        check_is_fitted(self)
        return self.results_.predict_survival(X)

    def predict(self, X: Any) -> np.ndarray:
        """Risk: minus the restricted mean, up to the 90th percentile of the training times."""
        return -self.predict_survival(X).rmst(self.scorer_.tau).to_numpy()

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        return scorer("c_index")(self, X, y)


@dataclass(frozen=True)
class _Scorer:
    metric: str
    tau: float | None

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        while not isinstance(estimator, SurvivalEstimator):
            if isinstance(estimator, Pipeline):
                X = estimator[:-1].transform(X) if len(estimator) > 1 else X
            estimator = (
                estimator[-1] if isinstance(estimator, Pipeline) else estimator.best_estimator_
            )
        curves, train = estimator.predict_survival(X), estimator.results_.design.y
        own = Scorer(self.tau or estimator.scorer_.tau, "rmst")
        return -METRICS[self.metric][1] * own(self.metric, _as_surv(y), curves, train)


def scorer(metric: str, *, tau: float | None = None) -> _Scorer:
    """A ``scoring=`` argument: "c_index", or minus "ibs" or "mae_margin", so higher is better.

    `tau` is the 90th percentile of each fit's training times by default.
    """
    checks.choice("metric", metric, METRICS)
    return _Scorer(metric, tau)
