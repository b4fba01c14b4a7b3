"""The features that are compared with R. To add a case, add a line to its feature's list."""

from validation.features import concordance, cox, formulas, kaplan_meier, roc, sir

FEATURES = {
    module.FEATURE.name: module.FEATURE
    for module in (formulas, cox, kaplan_meier, sir, concordance, roc)
}
