"""The records of a model file: nothing is written or built that is not listed here.

A record's name and its fields are part of the format. To change one, raise `files.VERSION` and
migrate older files on reading.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Record:
    """A class, and what becomes of its attributes. Each list is of names parted by spaces."""

    home: str
    kept: str = ""
    absent: str = ""
    """Never written."""
    flagged: str = ""
    """Only whether they are None is written."""
    cached: str = ""
    """Written if they have been computed, as those in the summary have."""
    means: str = ""
    """Written only with ``intervals=True``."""

    def family(self) -> Any:
        module, _, name = self.home.rpartition(".")
        return getattr(import_module(f"pysurvstat.{module}"), name)


_RESULTS = "model design nobs n_events n_dropped _data_facts "
_REGRESSION = _RESULTS + (
    "estimates iterations converged aliased _moving diverging cov_type n_clusters rows_key "
    "term_data problem "
)
_COX = (
    _REGRESSION
    + "reference_means _reference_lp _stratum_centers stratum_shifts baseline hazard_baseline "
)
_COX_TESTS = "llnull concordance score_test robust_score_test"
_COX_MEANS = "curve_variance hazard_variance stratum_means"
_GROUPED = _RESULTS + "sets _weights curve _every groups "
_MODELS = {
    "CoxPH": "models.cox.model",
    "CoxKP": "models.cox.model",
    "AFT": "models.aft.model",
    "KaplanMeier": "models.nonparametric.kaplan_meier",
    "AalenJohansen": "models.competing.aalen_johansen",
    "FineGray": "models.competing.fine_gray",
    "CauseSpecificCox": "models.competing.cause_specific",
    "MTLR": "models.mtlr.model",
    "RandomSurvivalForest": "models.forest.model",
    "CoxNet": "models.coxnet.model",
    "SIR": "models.reduction.model",
    "PartialSIR": "models.reduction.model",
    "Tuned": "selection.tuning",
    "SuperLearner": "selection.super_learner",
}

MODELS = {name: Record(f"{module}.{name}", "source options") for name, module in _MODELS.items()}
RESULTS = {
    "cox": Record("models.cox.results.CoxResults", _COX, cached=_COX_TESTS, means=_COX_MEANS),
    "firth": Record(
        "models.cox.firth_results.FirthResults",
        _COX + "_pvalues _known_limits",
        "firth",
        cached=f"{_COX_TESTS} lr_test",
        means=_COX_MEANS,
    ),
    "aft": Record(
        "models.aft.results.AFTResults",
        _REGRESSION + "dist substitute effect _covariates _collapsed _n_zeros",
        cached="llnull",
    ),
    "fine_gray": Record(
        "models.competing.fine_gray.FineGrayResults", _REGRESSION + "cause _baseline _cause_counts"
    ),
    "cause_specific": Record(
        "models.competing.cause_specific.CauseSpecificResults", _RESULTS + "fits _cause_counts"
    ),
    "kaplan_meier": Record(
        "models.nonparametric.results.KaplanMeierResults",
        _GROUPED + "robust _log_se",
        flagged="_cluster",
    ),
    "aalen_johansen": Record(
        "models.competing.aalen_johansen.AalenJohansenResults",
        _GROUPED + "_cause _errors _cause_counts",
        flagged="_cluster",
    ),
    "mtlr": Record(
        "models.mtlr.results.MTLRResults",
        _RESULTS + "fitted time_points objective iterations converged",
    ),
    "forest": Record(
        "models.forest.results.ForestResults",
        _RESULTS + "forest settings oob_concordance _n_incomplete",
    ),
    "coxnet": Record(
        "models.coxnet.results.CoxNetResults",
        _RESULTS + "problem points penalties converged _default_baseline",
        "setup solver",
        cached="cv_loglik",
    ),
    "sir": Record(
        "models.reduction.results.SIRResults",
        _RESULTS + "reduction _contrasts _names _sizes _default_test _cox",
        "_slices _whitened",
    ),
    "selection": Record(
        "selection.results.SelectionResults",
        "model tau _dropped members best_options _ranked_choices leaderboard "
        "_title _remarks _last_time",
    ),
}
_PARTS = {
    "source": Record("formula.source.Source", "formula y", "table roles"),
    "formula": Record("formula.terms.Formula", "response right text"),
    "response": Record(
        "core.surv.Surv",
        "type causes censored event_label unit time_name",
        "time event missing index",
        "start upper cause",
    ),
    "design": Record(
        "formula.design.Design",
        "y strata labelled dropped recipe role_names",
        "_matrix others index positions",
        "weights offset cluster",
    ),
    "factor": Record("core.columns.Factor", "levels kind ordered", "codes"),
    "recipe": Record(
        "formula.recipe.Recipe",
        "steps nodes coding offsets strata strata_levels state context positional",
    ),
    "coding": Record("formula.coding.Coding", "variables parts intercept names spans raw"),
    "variable": Record(
        "formula.coding.Variable", "name labels counts contrast ordered raw lenient"
    ),
    "contrast": Record("formula.values.Contrast", "kind base"),
    "impute": Record("selection.preparing._Imputed", "names means modes"),
    "standardize": Record("selection.preparing._Standardized", "names center factor"),
    "select": Record("selection.selecting._Selected", "kept removed by_outcome"),
    "estimates": Record(
        "models.estimates.Estimates",
        "names solution robust params llf df covariance naive_covariance",
        "problem _cluster _ridge",
    ),
    "solution": Record("core.newton.Solution", "free iterations converged", "params at moving"),
    "cox_scaling": Record(
        "models.cox.problem.CoxProblem",
        "factor",
        "sets order likelihood Z offset offset_centers",
        "exact",
        means="centers",
    ),
    "aft_shape": Record(
        "models.aft.problem.AFTProblem",
        "intercept n_scales",
        "dist order bounds weights strata constant origin unit lower upper "
        "entry center spread factor Z",
    ),
    "fine_gray_center": Record(
        "models.competing.subdistribution.SubdistributionProblem",
        "center offset_center",
        "sets order own Z factor offset events",
    ),
    "baseline": Record("models.cox.baseline.Baseline", "grid hazard exponent"),
    "curve_variance": Record("models.cox.baseline.CurveVariance", "own drift"),
    "grid": Record("core.curves.proportional.StepGrid", "time bounds slots"),
    "risk_sets": Record(
        "core.risksets.RiskSets",
        "time stratum entry start entrants entry_bounds slot event bounds "
        "strata_bounds first n_events row_bounds",
        "order",
    ),
    "product_limit": Record("core.product_limit.ProductLimit", "survivors n_event first"),
    "mtlr_parameters": Record(
        "models.mtlr.curves.Parameters", "points center deviation bias weights"
    ),
    "trees": Record(
        "models.forest.forest.Forest",
        "roots column child threshold flags leaf_bounds points drops times",
        "in_bag",
    ),
    "path_point": Record("models.coxnet.path.Point", "penalty params loglik converged"),
    "reduction": Record(
        "models.reduction.results.Reduction",
        "eigenvalues directions loadings center explained free",
    ),
    "chi_square": Record("core.inference.ChiSquareTest", "statistic df"),
    "permutation": Record("models.reduction.permutation.PermutationTest", "statistic pvalue n df"),
    "concordance": Record("metrics.discrimination.Concordance", "estimate se nobs pairs"),
}
RECORDS = MODELS | RESULTS | _PARTS
_NAMES = {f"pysurvstat.{record.home}": name for name, record in RECORDS.items()}
# A wide ridge fit keeps the same fields as any other.
_NAMES["pysurvstat.core.rowspace.RowSpaceSolution"] = "solution"


def record_name(value: Any) -> str | None:
    """The record that is written for this object, if there is one."""
    return _NAMES.get(f"{type(value).__module__}.{type(value).__name__}")
