import hashlib
import io
import json
import os
import pickle
import runpy
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import pysurvstat as ps
from pysurvstat.core import limits

HERE = Path(__file__).parent
ZOO = runpy.run_path(str(HERE / "zoo.py"))
MODELS, texts, numbers = ZOO["models"](), ZOO["texts"], ZOO["numbers"]


@pytest.fixture(scope="module", params=MODELS)
def saved(request, tmp_path_factory):
    res, path = MODELS[request.param].fit(), tmp_path_factory.mktemp("models") / "model.zip"
    res.save(path)
    return res, path


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, change, *, sign=False, **options):
    content = members(path)
    change(content)
    if sign:
        digests = {n: hashlib.sha256(c).hexdigest() for n, c in content.items() if n[:3] != "man"}
        manifest = json.loads(content["manifest.json"]) | {"sha256": digests}
        content["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile(path, "w", **options) as archive:
        for name, own in content.items():
            archive.writestr(name, own)


@pytest.fixture
def path(tmp_path):
    MODELS["cox"].fit().save(tmp_path / "cox.zip")
    return tmp_path / "cox.zip"


def test_a_loaded_model_is_identical_and_saves_and_pickles_again(saved, tmp_path):
    res, loaded = saved[0], ps.load(saved[1])
    loaded.save(tmp_path / "again")
    for copy in (loaded, ps.load(tmp_path / "again"), pickle.loads(pickle.dumps(loaded))):
        assert texts(copy) == texts(res)
        np.testing.assert_array_equal(numbers(copy), numbers(res))


def test_a_file_holds_no_identifier_and_no_column(saved):
    data, content = ZOO["patients"](), members(saved[1])
    assert b"secret" not in saved[1].read_bytes()
    arrays = [np.load(io.BytesIO(own)) for name, own in content.items() if name.endswith(".npy")]
    # Only a curve by group has an entry for each row: its sorted times and weights.
    if not hasattr(saved[0], "groups"):
        assert all(len(data) not in array.shape for array in arrays)
    if not hasattr(saved[0], "forest"):
        assert sum(np.isin(array, data.age).sum() for array in arrays) <= 3  # a spline's quartiles


def test_every_method_answers_as_before_or_says_what_it_lacks(saved):
    res, loaded = saved[0], ps.load(saved[1])
    skipped = {"save", "load", "remove_data", "initialize", "model", "design", "problem"}

    def outcome(own, name):
        value = getattr(own, name)
        return value() if callable(value) else value

    for name in {name for name in dir(res) if name[0] != "_"} - skipped:
        try:
            expected = outcome(res, name)
        except (TypeError, ps.SurvivalError):
            continue
        with suppress(ps.NotAvailableError):
            found = outcome(loaded, name)
            if hasattr(found, "to_numpy") or isinstance(found, float | int | str):
                assert str(found) == str(expected), name
    with pytest.raises(ps.NotAvailableError, match="training rows"):
        loaded.model.fit()


@pytest.mark.parametrize("folder", sorted(HERE.glob("version_*")), ids=lambda p: p.name)
@pytest.mark.parametrize("name", MODELS)
def test_files_of_every_format_version_open(folder, name):
    res, answers = (
        ps.load(folder / f"{name}.zip"),
        json.loads((folder / "answers.json").read_text()),
    )
    np.testing.assert_allclose(numbers(res), answers[name], rtol=1e-9, atol=1e-12)
    assert all(texts(res))


def test_intervals_are_saved_only_when_asked_for(path):
    res, new = MODELS["cox"].fit(), ZOO["patients"]()[:3]
    with pytest.raises(ps.NotAvailableError, match="intervals=True"):
        ps.load(path).predict_survival(new).conf_int(1000)
    res.save(path, intervals=True)
    assert (
        ps.load(path)
        .predict_survival(new)
        .conf_int(1000)
        .equals(res.predict_survival(new).conf_int(1000))
    )
    assert ps.load(path).predict(new, se=True).equals(res.predict(new, se=True))


def test_a_function_is_asked_for_again(lung, path):
    context = {"half": lambda x: x / 2, "k": 60, "unused": print}
    res = ps.CoxPH.from_formula("Surv(time, status) ~ half(age - k)", lung, context=context).fit()
    res.save(path)
    with pytest.raises(ps.OptionError, match="half"):
        ps.load(path)
    assert ps.load(path, context={"half": context["half"]}).predict(lung).equals(res.predict(lung))


def test_a_model_from_arrays_loses_its_rows_in_place(simulated):
    X, y = (
        simulated[["x", "z"]].to_numpy(),
        ps.Surv(simulated.start, simulated.time, simulated.event),
    )
    res = ps.CoxPH(y, X, strata=simulated.g, offset=simulated.w).fit()
    before = res.predict_survival(X[:3], strata="a", offset=1).at(5)
    res.remove_data()
    assert res.predict_survival(X[:3], strata="a", offset=1).at(5).equals(before)
    assert X[0, 0].tobytes() not in pickle.dumps(res)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        MODELS["aft"].fit().save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_truncated_or_changed_file_is_refused(path):
    whole, expected = path.read_bytes(), numbers(ps.load(path))
    for size in range(0, len(whole), 997):
        path.write_bytes(whole[:size])
        with pytest.raises(ps.FileError):
            ps.load(path)
    for at in range(0, len(whole), 211):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(ps.FileError, ps.LimitError):
            np.testing.assert_array_equal(numbers(ps.load(path)), expected)


def replacing(name, old, new):
    return lambda content: content.update({name: content[name].replace(old, new)})


def pickled(content):
    np.save(buffer := io.BytesIO(), np.array([print], object))
    content["arrays/0.npy"] = buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (replacing("model.json", b"efron", b"exact"), {}, "altered"),
        (replacing("manifest.json", b'"version": 1', b'"version": 99'), {}, "Upgrade"),
        (replacing("model.json", b'"solution", "', b'"os.system", "'), {"sign": True}, "damaged"),
        (pickled, {"sign": True}, "damaged"),
        (lambda content: None, {"compression": zipfile.ZIP_DEFLATED}, "repacked"),
    ],
)
def test_an_edited_file_is_refused(path, change, options, message):
    repack(path, change, **options)
    with pytest.raises(ps.FileError, match=message):
        ps.load(path)


def test_a_formula_in_a_file_cannot_name_python(path):
    repack(path, replacing("model.json", b'"call", "scale"', b'"call", "eval"'), sign=True)
    with pytest.raises(ps.FormulaError, match="eval"):
        numbers(ps.load(path))


def test_trees_that_point_outside_themselves_are_refused(path):
    res = MODELS["forest"].fit()
    res.summary()
    res.forest.child[0] = 10**6
    res.save(path)
    with pytest.raises(ps.FileError, match="fit together"):
        ps.load(path)


def test_an_oversized_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(ps.LimitError):
        ps.load(path)


def test_a_loaded_model_is_not_refitted_without_its_weights(path):
    with pytest.raises(ps.NotAvailableError):
        ps.load(path).model.update(ZOO["patients"]()).fit()


@pytest.mark.parametrize("family", [ps.CoxPH, ps.AFT])
def test_a_ridge_fit_with_more_columns_than_rows_is_saved_whole(family, path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 40)), ps.Surv(rng.exponential(size=20), np.arange(20) % 4 > 0)
    res = family(y, X, l2=100).fit()
    res.save(path)
    assert texts(ps.load(path)) == texts(res)
    assert ps.load(path).predict_survival(X).at(1).equals(res.predict_survival(X).at(1))
    assert b"array(" not in path.read_bytes()


def test_a_part_that_the_format_lacks_is_refused(path):
    res = MODELS["cox"].fit()
    res.iterations = res.problem.likelihood
    with pytest.raises(ps.NotAvailableError, match="PartialLikelihood"):
        res.save(path)


def test_a_step_that_was_tuned_over_is_saved_by_its_label(lung, path):
    model = ps.CoxPH.from_formula("Surv(time, status) ~ age + sex", lung)
    res = ps.tune(model, {"steps": [[ps.Impute()], [ps.Standardize()]]}).fit()
    res.save(path)
    assert ps.load(path).predict(lung).equals(res.predict(lung))


def test_saving_over_a_private_file_keeps_it_private(lung, tmp_path):
    res, path = ps.CoxPH.from_formula("Surv(time, status) ~ sex", lung).fit(), tmp_path / "m.zip"
    path.touch(0o600)
    before = path.stat().st_mode
    res.save(path)
    assert path.stat().st_mode == before
    with pytest.raises(FileNotFoundError, match="no such folder.*absent'"):
        res.save(tmp_path / "absent" / "m.zip")
