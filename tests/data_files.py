"""Small tables for the command line's tests, and the command as a process."""

import itertools
import sys
from pathlib import Path

import numpy as np

ECOC = [sys.executable, "-m", "ecoc"]
NAMES = ["width", "height", "depth", "kind"]


def blobs(labels=("ant", "bee", "cat"), n_rows=30):
    """Rows of three features and a label, as text. The classes lie far apart, and take turns."""
    rng = np.random.default_rng(0)
    classes = np.arange(n_rows) % len(labels)
    angles = 2 * np.pi * classes / len(labels)
    X = 8 * np.c_[np.cos(angles), np.sin(angles), 0 * angles] + rng.uniform(-0.5, 0.5, (n_rows, 3))
    return [[*(f"{x:.2f}" for x in row), labels[k]] for row, k in zip(X, classes, strict=True)]


def as_arrays(rows):
    return np.array([row[:-1] for row in rows], float), np.array([row[-1] for row in rows])


def as_text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def as_libsvm(rows, indices_of=lambda _: itertools.count(1)):
    """`indices_of` gives the indices of a row's features, from the row's place."""
    return "".join(
        " ".join([row[-1], *map("{}:{}".format, indices_of(i), row[:-1])]) + "\n"
        for i, row in enumerate(rows)
    )


def folder():
    """The files of the current folder, to show that a command left them alone."""
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def save(name, content):
    """`content` is bytes, text or rows."""
    text = as_text(content) if isinstance(content, list) else content
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name
