import pytest

import pysurvstat as ps

# R: dim() and sum(is.na()) of each; gse7390 as scikit-survival describes it.
SIZES = {
    "aml": (23, 3, 0),
    "cgd": (203, 16, 0),
    "colon": (1858, 16, 82),
    "flchain": (7874, 11, 7055),
    "gbsg": (686, 11, 0),
    "gse7390": (198, 82, 2),
    "heart": (172, 8, 0),
    "kidney": (76, 7, 0),
    "lung": (228, 10, 67),
    "mgus2": (1384, 11, 54),
    "nwtco": (4028, 9, 0),
    "ovarian": (26, 6, 0),
    "pbc": (418, 20, 1033),
    "retinopathy": (394, 9, 0),
    "rotterdam": (2982, 15, 0),
    "veteran": (137, 8, 0),
}


@pytest.mark.parametrize("name", ps.datasets.names())
def test_each_data_set_is_whole_and_credited(name):
    data = ps.datasets.load(name)
    assert (*data.shape, data.isna().to_numpy().sum()) == SIZES[name]
    assert "Study: " in ps.datasets.describe(name)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(ps.OptionError, match="Did you mean 'lung'"):
        ps.datasets.load("lungs")
