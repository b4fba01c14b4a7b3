import pytest

from validation.features import FEATURES

CASES = [(feature, case) for feature in FEATURES.values() for case in feature.cases]


@pytest.mark.parametrize(("feature", "case"), CASES, ids=[f"{f.name}: {c.key}" for f, c in CASES])
def test_agrees_with_r(feature, case):
    errors = feature.errors(case)
    assert errors
    assert {name: error for name, error in errors.items() if not error <= feature.tolerance} == {}


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_references_are_stamped_and_current(feature):
    assert "R" in feature.reference["versions"]
    assert list(feature.reference["cases"]) == [case.key for case in feature.cases]
