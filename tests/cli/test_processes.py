"""Signals, pipes and terminals, which need a real process."""

import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from data_files import ECOC, NAMES, as_arrays, as_text, blobs, folder, save

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")

LABELS = ["\x1b[2Ja", "b\x9b2J\x07", "c\u202e猫"]
ROWS = blobs(LABELS)


@pytest.fixture(autouse=True)
def _trained(cli):
    cli(f"train {save('a.csv', [NAMES, *ROWS])} -o m")
    save("out", "old")


def waiting_for_rows(**options):
    process = subprocess.Popen(
        [*ECOC, "predict", "m", "-o", "out"], stdin=subprocess.PIPE, **options
    )
    process.stdin.write(as_text(ROWS * 400).encode())  # more than a pipe holds, so it is reading
    process.stdin.flush()
    return process


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_while_waiting_for_rows_leaves_nothing(name):
    before, number = folder(), signal.Signals[name]
    with waiting_for_rows(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert len(folder()) == len(before) + 1
        process.send_signal(number)
        assert process.wait(60) == (130 if name == "SIGINT" else -number)
    assert folder() == before


def test_nohup_is_obeyed():
    with waiting_for_rows(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as run:
        run.send_signal(signal.SIGHUP)
    assert run.returncode == 0
    assert Path("out").read_bytes().count(b"\n") == 1 + 400 * len(ROWS)


@pytest.mark.parametrize("line", ["export m -o out --format c", "evaluate m a.csv -o out"])
def test_a_signal_while_writing_leaves_nothing(line):
    script = """
import signal, sys
from ecoc import _core
from ecoc.cli import main
_core.Replacement.commit = lambda _: signal.raise_signal(signal.SIGTERM)
main(sys.argv[1:])
"""
    before = folder()
    done = subprocess.run([sys.executable, "-c", script, *line.split()])
    assert done.returncode == -signal.SIGTERM
    assert folder() == before


def test_signals_are_handled_as_before_afterwards(cli):
    before = signal.getsignal(signal.SIGTERM)
    cli("predict m a.csv -o out")
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_arrays_may_come_through_a_pipe(packed):
    np.savez("a.npz", X=as_arrays(ROWS[:3])[0])
    content = packed(Path("a.npz").read_bytes())
    shown = subprocess.check_output([*ECOC, "predict", "m"], input=content)
    assert shown.decode().split("\n")[1:4] == LABELS


def on_a_terminal(line):
    screen, terminal = os.openpty()
    try:
        subprocess.run([*ECOC, *line.split()], stdout=terminal, check=True, timeout=60)
        os.write(terminal, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(screen, 1 << 16)
        return shown[:-1].decode().replace("\r\n", "\n")
    finally:
        os.close(screen)
        os.close(terminal)


@pytest.mark.parametrize(
    "line",
    [
        "predict m few.csv --top-k 2 --scores",
        "predict m few.csv -o /dev/stdout",
        "evaluate m few.csv --format csv",
    ],
)
def test_a_terminal_shows_control_characters_as_text(line):
    save("few.csv", [NAMES, *ROWS[:3]])
    shown = on_a_terminal(line)
    assert all(text in shown for text in (r"\x1b[2Ja", r"b\x9b2J\x07", r"c\u202e猫"))
    assert shown.replace("\n", "").isprintable()


def test_json_on_a_terminal_is_harmless_and_exact():
    shown = on_a_terminal("inspect m --format json")
    assert shown.replace("\n", "").isprintable()
    assert json.loads(shown)["classes"] == LABELS


def test_files_and_pipes_get_the_exact_label(cli):
    cli("predict m a.csv -o out")
    for text in (cli("predict m a.csv"), Path("out").read_text("utf-8")):
        assert text.split("\n")[1:4] == LABELS
