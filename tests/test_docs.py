"""Runs each page's `python` and `sh` blocks: in order, in one namespace, in an empty folder."""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

from exported import import_skl2onnx

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```(?P<language>\w*)\n(?P<code>.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def runnable_blocks(page):
    """Each block's language, its code, and how many lines of the page come before the code."""
    text = page.read_text("utf-8")
    return [
        (block["language"], textwrap.dedent(block["code"]), text.count("\n", 0, block.start()) + 1)
        for block in BLOCK.finditer(text)
        if block["language"] in ("python", "sh")
    ]


def run_page(page, folder):
    # Code keeps its line number, so that a traceback points into the page.
    lines = []
    for language, code, start in runnable_blocks(page):
        if language == "sh":
            if sys.platform == "win32":
                pytest.skip("the page uses a Unix shell")
            code = f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        lines += [""] * (start - len(lines)) + code.splitlines()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.run(
        [
            sys.executable,
            "-c",
            f"exec(compile(__import__('sys').stdin.read(), {str(page)!r}, 'exec'))",
        ],
        input="\n".join(lines),
        cwd=folder,
        env={**os.environ, "PATH": path, "MPLBACKEND": "agg", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


@pytest.mark.parametrize("page", list(filter(runnable_blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path):
    if "import skl2onnx" in page.read_text("utf-8"):
        import_skl2onnx()
    result = run_page(page, tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("ending", ["```python\nassert n == 2\n```", "```sh\nfalse\ntrue\n```"])
def test_a_broken_example_is_reported_with_its_line(ending, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nn = 1\n```\n```text\nnot run\n```\n{ending}\n")
    result = run_page(page, tmp_path)
    assert result.returncode == 1
    assert 'page.md", line 8' in result.stderr
