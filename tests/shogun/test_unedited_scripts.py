"""`install()`, `python -m ecoc.shogun`, and the names that are out of scope."""

import importlib
import importlib.util
import subprocess
import sys
import types

import pytest

from ecoc import shogun as sg

pytestmark = pytest.mark.usefixtures("_uninstalled")


@pytest.fixture
def _uninstalled(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("shogun", "modshogun")]:
        del sys.modules[name]


def run(folder, source, *options):
    (folder / "scripts").mkdir(exist_ok=True)
    (folder / "scripts" / "script.py").write_text(source)
    command = [
        sys.executable,
        "-m",
        "ecoc.shogun",
        *options,
        "scripts/script.py",
        "--replace",
        "-h",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "statement",
    [
        "from shogun import RealFeatures",
        "from modshogun import *",
        "from shogun.IO import RealFeatures",
        "import shogun.Classifier as module; RealFeatures = module.RealFeatures",
        "import shogun.Features; RealFeatures = shogun.Features.RealFeatures",
    ],
)
def test_each_generations_import_gives_our_classes(statement):
    sg.install()
    sg.install()
    names = {}
    exec(statement, names)
    assert names["RealFeatures"] is sg.RealFeatures
    assert importlib.util.find_spec("modshogun")


def test_an_older_scripts_variables_survive_a_star_import():
    sg.install()
    names = {"labels": 1}
    exec("from modshogun import *\nfrom shogun.Kernel import *", names)
    assert names["labels"] == 1
    exec("from shogun import *", names)
    assert names["labels"] is sg.create_labels


@pytest.mark.parametrize("name", ["shogun", "modshogun"])
def test_a_real_shogun_is_hidden_only_on_request(name, tmp_path, monkeypatch):
    (tmp_path / f"{name}.py").write_text("IS_REAL = True")
    monkeypatch.syspath_prepend(tmp_path)
    for _ in ("before it is imported", "after"):
        with pytest.raises(ImportError, match=rf"would hide .*{name}\.py.*replace=True"):
            sg.install()
        assert importlib.import_module(name).IS_REAL
    sg.install(replace=True)
    assert importlib.import_module(name).LibLinear is sg.LibLinear


@pytest.mark.parametrize("name", ["shogun", "shogun.Classifier", "modshogun"])
def test_a_shogun_that_the_script_puts_on_the_path_is_not_hidden(name, tmp_path, monkeypatch):
    (tmp_path / "modshogun.py").write_text("IS_REAL = True")
    sg.install()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"would hide .*modshogun\.py"):
        importlib.import_module(name)
    sg.install(replace=True)
    sg.install()
    assert importlib.import_module(name).LibLinear is sg.LibLinear


def test_a_mere_folder_is_no_shogun_but_a_module_without_a_file_is(tmp_path, monkeypatch):
    (tmp_path / "shogun").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    sg.install()
    assert importlib.import_module("shogun").LibLinear is sg.LibLinear
    sys.modules["modshogun"] = types.ModuleType("modshogun")
    with pytest.raises(ImportError, match="imported already"):
        sg.install()


@pytest.mark.parametrize(
    "module", ["ecoc.shogun", "ecoc.shogun.Classifier", "shogun", "modshogun", "shogun.Classifier"]
)
@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("RelaxedTree", "ECOCDiscriminantEncoder"),
        ("KNN", "sklearn.neighbors"),
        ("RandomForest", "sklearn.ensemble"),
        ("HMM", "scikit-learn"),
    ],
)
def test_other_names_are_out_of_scope_with_advice(module, name, advice):
    sg.install()
    with pytest.raises(ImportError, match=f"'{name}'.*out of scope.*{advice}"):
        exec(f"from {module} import RealFeatures, {name}")
    with pytest.raises(AttributeError, match=f"out of scope.*{advice}"):
        getattr(importlib.import_module(module), name)
    with pytest.raises(ValueError, match="out of scope"):
        sg.create_machine(name)


def test_the_runner_runs_a_script_as_python_would(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "beside.py").write_text("from modshogun import MulticlassLabels")
    source = """
import pickle, sys, time, beside
class Mine(beside.MulticlassLabels): pass
if __name__ == "__main__":
    print(sys.argv, pickle.loads(pickle.dumps(Mine([4, 5]))).get_num_classes(), time.clock() > 0)
    sys.exit(3)
"""
    result = run(tmp_path, source)
    assert (result.returncode, result.stderr) == (3, "")
    assert result.stdout == "['scripts/script.py', '--replace', '-h'] 2 True\n"


def test_the_runner_hides_no_shogun_in_silence_and_explains_a_missing_name(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "shogun.py").write_text("KNN = int")
    source = "from shogun import *\nprint('ran')\nKNN()"
    refused, replaced = run(tmp_path, source), run(tmp_path, source, "--replace")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "--replace" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert (replaced.returncode, replaced.stdout) == (1, "ran\n")
    assert "out of scope. Use sklearn.neighbors" in replaced.stderr
