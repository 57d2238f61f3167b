import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".ci" / "floors.py"


@pytest.mark.skipif(not SCRIPT.exists(), reason="needs the repository")
@pytest.mark.parametrize(
    ("sources", "fault"),
    [
        ({"_codes/a.py": "from ecoc._runtime import b", "_runtime/b.py": "import numpy"}, None),
        ({"_runtime/a.py": "def f():\n    import ecoc._codes.b"}, "imports ecoc._codes.b, which"),
        ({"_runtime/a.py": "from .._codes import b", "_codes/b.py": ""}, "imports ecoc._codes.b,"),
        ({"export/__init__.py": "from ecoc import Predictor"}, "ecoc.export imports ecoc, which"),
        ({"cli/a.py": "from ecoc.cli.b import x", "cli/b.py": "from . import a"}, "circle"),
        ({"_stray.py": ""}, "ecoc._stray has no floor"),
    ],
)
def test_the_check_of_the_python_floors_finds_each_fault(tmp_path, sources, fault):
    for name, text in sources.items():
        path = tmp_path / "ecoc" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    found = runpy.run_path(str(SCRIPT))["python_faults"](tmp_path / "ecoc")
    assert [fault in line for line in found] == ([True] if fault else [])
