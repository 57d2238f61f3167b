import errno
import os
import pickle
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecoc
from numpy_model import NumpyModel

X = np.random.default_rng(1).normal(size=(20, 4))
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and limits")


def make_predictor(labels=(0, 1, 2), d=4, names=()):
    model = NumpyModel.random(np.random.default_rng(0), d, 5, 3, ["sign", "exp"]).native()
    return ecoc.Predictor(model.with_names(np.arange(3), names), classes=labels)


@pytest.fixture
def path(tmp_path):
    make_predictor().save(tmp_path / "modèle.ecoc")
    return tmp_path / "modèle.ecoc"


def sealed(body):
    """`body`, a file less its checksum, with its size and checksum made right."""
    body = body[:16] + struct.pack("<Q", len(body) + 4) + body[24:]
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-5, 7, 2**63 - 1]),
        np.array([0, 1, 2**64 - 1], np.uint64),
        np.array([0.1, 1.0, -2.5]),
        np.array(["007", "", "日本語"]),
        np.array(["a\0", 'b"\n', "c" * 999], object),
    ],
)
def test_labels_names_and_scores_survive(path, labels):
    original = make_predictor(labels, names=["a", "é", "", "d d"])
    original.save(path)
    content = path.read_bytes()
    loaded = [ecoc.load(s, mmap) for s in (path, str(path), content) for mmap in (False, True)]
    loaded += [ecoc.load(memoryview(b"x" + content)[1:], mmap=True)]
    loaded += [pickle.loads(pickle.dumps(original, protocol)) for protocol in (0, 5)]
    for predictor in loaded:
        assert predictor.classes_.dtype == labels.dtype
        assert predictor.predict(X).tolist() == original.predict(X).tolist()
        assert predictor.feature_names_in_.tolist() == ["a", "é", "", "d d"]
        assert_array_equal(predictor.decision_function(X), original.decision_function(X))


def test_notes_survive_and_may_be_skipped(path):
    notes = {"é": "", "key": "a\nb"}
    plain = make_predictor()._model
    ecoc.Predictor(plain.with_notes(notes).compile("float32")).save(path)
    assert pickle.loads(pickle.dumps(ecoc.load(path)))._model.notes == notes
    assert b"NOTE" not in plain.to_bytes()
    unknown = ecoc.load(sealed(path.read_bytes()[:-4].replace(b"NOTE", b"XTRA")))
    assert unknown._model.notes == {}
    assert_array_equal(unknown.decision_function(X), ecoc.load(path).decision_function(X))


def test_labels_that_a_file_cannot_hold_are_refused(path):
    before = path.read_bytes()
    with pytest.raises(TypeError, match="numbers or strings"):
        make_predictor(np.arange(3).astype("datetime64[D]")).save(path)
    assert path.read_bytes() == before


def test_every_truncation_and_every_changed_byte_is_noticed(path):
    content = path.read_bytes()
    for position in range(len(content)):
        with pytest.raises(ValueError, match="truncated"):
            ecoc.load(content[:position])
        changed = bytearray(content)
        changed[position] ^= 0x10
        with pytest.raises(ValueError, match="damaged" if position >= 24 else "model file"):
            ecoc.load(changed)


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda b: b"", "truncated"),
        (lambda b: b[:100], "truncated: it has 100 of"),
        (lambda b: b + b"\n", "damaged"),
        (lambda b: b"a,b\n1,2\n", "not an ecoc model"),
        (lambda b: b.replace(b"\r\n", b"\n"), "not an ecoc model"),
        (lambda b: b[:8] + b"\2" + b[9:], "newer ecoc.*version 2"),
        (lambda b: b[:16] + struct.pack("<Q", 60 << 30) + b[24:], "truncated"),
        (lambda b: sealed(b[:-4] + b"XTRA" + struct.pack("<IQ", 1, 0)), "newer ecoc"),
        (lambda b: sealed(b[:40] + struct.pack("<QQ", *[2**31 - 1] * 2) + b[56:-4]), "features"),
        (lambda b: sealed(b[:40] + struct.pack("<QQ", *[10**8] * 2) + b[56:-4]), "more values"),
        (lambda b: sealed(b[:60] + struct.pack("<Q", 2**61) + b[68:-4]), "more values"),
    ],
)
def test_a_bad_file_says_what_is_wrong(path, change, message, mmap):
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        ecoc.load(path, mmap)


def test_an_unknown_optional_section_is_skipped(path):
    extended = sealed(path.read_bytes()[:-4] + b"XTRA" + struct.pack("<IQ8s", 0, 5, b"later"))
    assert_array_equal(ecoc.load(extended).predict(X), ecoc.load(path).predict(X))


def test_errors_of_the_file_system_name_the_path(tmp_path):
    for call in (ecoc.load, make_predictor().save):
        with pytest.raises(FileNotFoundError, match="nowhere"):
            call(tmp_path / "nowhere" / "model.ecoc")
        with pytest.raises(OSError, match=tmp_path.name):
            call(tmp_path)


def test_weights_are_used_in_place_only_when_asked(path):
    buffer = np.fromfile(path, np.uint8)
    assert np.shares_memory(ecoc.load(buffer, mmap=True)._model.coef, buffer)
    assert not np.shares_memory(ecoc.load(buffer)._model.coef, buffer)


def test_a_mapped_model_outlives_saving_over_it(path):
    mapped = ecoc.load(path, mmap=True)
    if sys.platform == "linux":
        assert str(path) in Path("/proc/self/maps").read_text()
    make_predictor(d=9).save(path)
    assert_array_equal(mapped.decision_function(X), make_predictor().decision_function(X))
    assert ecoc.load(path).n_features_in_ == 9
    del mapped
    assert list(path.parent.iterdir()) == [path]


@on_linux
def test_saving_keeps_links_and_permissions(path):
    link = path.with_name("latest")
    link.symlink_to(path)
    path.chmod(0o640)
    make_predictor(d=9).save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert ecoc.load(path).n_features_in_ == 9


@on_linux
@pytest.mark.parametrize("handler", ["SIG_IGN", "SIG_DFL"], ids=["no room", "killed"])
def test_the_old_model_is_whole_after_a_save_stops_halfway(path, handler):
    """A limit on file size stops the write at a known byte, by an error or by a fatal signal."""
    before, larger = path.read_bytes(), path.with_name("larger")
    make_predictor(d=5000).save(larger)
    script = f"""
import resource, signal, sys, ecoc
predictor = ecoc.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.{handler})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    predictor.save(sys.argv[2])
except OSError as error:
    sys.exit(error.errno)
"""
    status = subprocess.run([sys.executable, "-c", script, larger, path]).returncode
    assert path.read_bytes() == before
    assert status == (errno.EFBIG if handler == "SIG_IGN" else -signal.SIGXFSZ)
    if handler == "SIG_IGN":
        assert sorted(os.listdir(path.parent)) == [larger.name, path.name]


def test_loading_and_predicting_import_numpy_alone():
    script = """
import sys
at_start = set(sys.modules)
import ecoc
for path in sys.argv[1:]:
    predictor = ecoc.load(path, n_jobs=-1)
    row = ["1" if "text" in path or "categories" in path else 1] * predictor.n_features_in_
    predictor.predict([row]), predictor.predict_one(row), predictor.decision_function([row])
print(*{name.split(".")[0] for name in set(sys.modules) - at_start} - sys.stdlib_module_names)
"""
    golden = Path(__file__).parents[1] / "golden"
    names = ["votes", "int8", "kernel", "learned", "sparse", "categories", "text"]
    command = [sys.executable, "-c", script, *(f"v1_{name}.ecoc" for name in names)]
    packages = subprocess.check_output(command, cwd=golden, text=True).split()
    # NumPy's compiled modules register Cython's runtime, under names that start like these.
    assert {name for name in packages if not name.startswith(("_", "cython"))} == {"ecoc", "numpy"}
