import json
import os
import pickle
import struct
import zlib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from support import DATA, blobs, posix_only, small_ensemble

import rpensemble
from rpensemble import ModelFileError

VERSION_1 = DATA / "version_1"


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.rpe"
    small_ensemble(n_blocks=2, threshold=0.5).fit(*blobs(20, 3)).save(path)
    return path


@pytest.mark.parametrize("p", [5, 120])
def test_a_model_comes_back_whole(make, p, tmp_path):
    X, y = blobs(60, p, 3)
    X, y = pd.DataFrame(X).add_prefix("gène $"), np.array(["b", "ä", "c"])[y]
    model = make(class_weight={"c": 2.0}).fit(X, y)
    model.save(tmp_path / "model")
    for copy in (rpensemble.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert np.array_equal(copy.predict_proba(X), model.predict_proba(X))
        for name in dir(model):
            if name.endswith("_") and not name.startswith("_"):
                np.testing.assert_equal(getattr(copy, name), getattr(model, name))


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [-1, 1],
        [0.0, 2.0],
        np.uint8([3, 4]),
        np.array(["a", "b"], object),
        np.array(["2020", "2021"], "M8[s]"),
    ],
)
def test_labels_keep_their_type(labels, tmp_path):
    X, y = blobs()
    model = small_ensemble(cv=KFold(3), random_state=np.random.RandomState(0)).fit(
        X, np.asarray(labels)[y]
    )
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        rpensemble.load(tmp_path / "model").predict(X), model.predict(X), strict=True
    )


def test_the_header_is_as_documented(saved):
    content = saved.read_bytes()
    payload = content[28:]
    expected = (b"RPENSMBL", 2, len(payload), zlib.crc32(payload), zlib.crc32(content[:24]))
    assert struct.unpack("<8sIQII", content[:28]) == expected


def test_every_truncation_is_called_one(saved):
    content = saved.read_bytes()
    for length in range(0, len(content), 7):
        saved.write_bytes(content[:length])
        with pytest.raises(ModelFileError, match="truncated"):
            rpensemble.load(saved)


def test_every_changed_byte_is_called_an_alteration(saved):
    content = saved.read_bytes()
    for place in [*range(40), *range(40, len(content), 11)]:
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x10]) + content[place + 1 :])
        with pytest.raises(ModelFileError, match="altered"):
            rpensemble.load(saved)
    saved.write_bytes(content + b"\n")
    with pytest.raises(ModelFileError, match="1 bytes follow its end"):
        rpensemble.load(saved)


def test_a_newer_file_is_called_newer(saved):
    content = saved.read_bytes()
    header = content[:8] + struct.pack("<I", 3) + content[12:24]
    saved.write_bytes(header + struct.pack("<I", zlib.crc32(header)) + content[28:])
    with pytest.raises(ModelFileError, match=r"version 3, which is newer.*Upgrade"):
        rpensemble.load(saved)


@pytest.mark.parametrize("version", [1, 2])
def test_no_extreme_field_under_a_right_checksum_crashes(version, tmp_path):
    """Each eight bytes of a file in turn become a tiny number, or the largest integer."""
    content = (VERSION_1 / "local.rpe").read_bytes()
    if version == 2:
        rpensemble.load(VERSION_1 / "local.rpe").save(tmp_path / "model")
        content = (tmp_path / "model").read_bytes()
    outcomes = set()
    for place, field in product(
        range(28, len(content) - 8), [struct.pack("<d", 1e-320), b"\xff" * 7 + b"\x7f"]
    ):
        payload = content[28:place] + field + content[place + 8 :]
        header = content[:20] + struct.pack("<I", zlib.crc32(payload))
        (tmp_path / "model").write_bytes(header + struct.pack("<I", zlib.crc32(header)) + payload)
        try:
            model = rpensemble.load(tmp_path / "model")
        except ModelFileError as error:
            outcomes.add(str(error))
        else:
            assert len(model.predict(pd.DataFrame([[1, -3]], columns=model.feature_names_in_))) == 1
    assert "The model file is altered: invalid density estimate." in outcomes


def test_other_files_and_paths(saved, tmp_path):
    model = rpensemble.load(saved)
    saved.write_bytes(pickle.dumps(model))
    with pytest.raises(ModelFileError, match="not an rpensemble model"):
        rpensemble.load(saved)
    with pytest.raises(FileNotFoundError):
        rpensemble.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "absent" / "model")
    with pytest.raises(ValueError, match="is a folder"):
        model.save(tmp_path)


@pytest.mark.parametrize("name", ["modèle d'été", "模型 ñ 🧬"])
def test_paths_in_any_script(name, saved, tmp_path):
    model, folder = rpensemble.load(saved), tmp_path / name
    with pytest.raises(FileNotFoundError, match=name):
        model.save(folder / name)
    folder.mkdir()
    with pytest.raises(ValueError, match=f"{name}.* is a folder"):
        model.save(folder)
    for path in (folder / name, str(folder / name)):
        model.save(path)
        rpensemble.load(path)
    assert [path.name for path in folder.iterdir()] == [name]
    assert (folder / name).read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("is_read_only", [False, True])
def test_a_file_in_use_is_replaced_whole_or_left_whole(is_read_only, saved):
    earlier, model = saved.read_bytes(), small_ensemble().fit(*blobs())
    saved.chmod(0o444 if is_read_only else 0o644)
    with saved.open("rb") as reader:
        if os.name == "nt":
            with pytest.raises(PermissionError, match=saved.name):
                model.save(saved)
            assert saved.read_bytes() == earlier
        else:
            model.save(saved)
        assert reader.read() == earlier
    assert list(saved.parent.iterdir()) == [saved]
    saved.chmod(0o644)
    model.save(saved)
    assert rpensemble.load(saved).n_blocks_ == 40


@posix_only
def test_saving_keeps_a_private_file_private_and_a_link_a_link(saved, tmp_path):
    saved.chmod(0o600)
    (tmp_path / "link").symlink_to(saved)
    small_ensemble().fit(*blobs()).save(tmp_path / "link")
    assert saved.stat().st_mode & 0o777 == 0o600
    assert rpensemble.load(saved).n_blocks_ == 40


@posix_only
def test_saving_through_a_dangling_link_makes_its_target(saved, tmp_path):
    (tmp_path / "link").symlink_to("absent")
    rpensemble.load(saved).save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "absent").read_bytes() == saved.read_bytes()


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="gives a file away")
def test_saving_keeps_the_owner(saved):
    os.chown(saved, 1234, 5678)
    rpensemble.load(saved).save(saved)
    assert (saved.stat().st_uid, saved.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize("name", json.loads((VERSION_1 / "expected.json").read_text())["proba"])
def test_version_1_files_still_open(name):
    """These files are permanent. A change that fails here needs a new version and a migration."""
    expected = json.loads((VERSION_1 / "expected.json").read_text())
    model = rpensemble.load(VERSION_1 / f"{name}.rpe")
    X = pd.DataFrame(expected["X"]).iloc[:, : model.n_features_in_].add_prefix("x")
    assert model.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(model.predict_proba(X), expected["proba"][name], atol=1e-4)
    if name in expected["importances"]:
        np.testing.assert_allclose(
            model.feature_importances_, expected["importances"][name], atol=1e-4
        )


@pytest.mark.parametrize("noise", [1, 1e-4])
def test_kept_rows_are_rounded_only_where_that_does_not_show(noise, tmp_path):
    """With little noise, the classes differ in the fifth digit of rows of very different sizes."""
    rng = np.random.default_rng(0)
    y = np.arange(240) % 2
    logs = rng.standard_normal((240, 50_000)) + 0.4 * np.outer(y, rng.random(50_000) < 0.1)
    X = np.exp(noise * logs + rng.standard_normal((240, 1)) + rng.standard_normal(50_000))
    model = rpensemble.AutoProjectionClassifier(random_state=0).fit(X[:40], y[:40])
    model.save(tmp_path / "model")
    proba = rpensemble.load(tmp_path / "model").predict_proba(X[40:])
    assert np.array_equal(proba, model.predict_proba(X[40:]))
    assert proba[np.arange(200), y[40:]].mean() > 0.9
    small = (tmp_path / "model").stat().st_size <= 1.25 * 4 * X[:40].size + 2e6
    assert small or noise < 1
