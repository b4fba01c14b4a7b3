"""The features that are compared with R. To add a case, add a line to its feature's list."""

from importlib import import_module

_MODULES = """
    formulas cox diagnostics kaplan_meier groups competing adjusted intervals sir aft aft_residuals
    aft_entry mtlr coxnet concordance roc scores curve_metrics breast_cancer
"""
FEATURES = {name: import_module(f"{__name__}.{name}").FEATURE for name in _MODULES.split()}
