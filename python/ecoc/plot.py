"""Pictures of codes and results. They need the `plot` extra: pip install 'ecoc[plot]'.

Each function draws on `ax`, or on a new figure sized for its data, and returns the Axes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._codes.codebook import Codebook
from ecoc._runtime.frontier import unbeaten
from ecoc._runtime.predictor import Predictor
from ecoc._runtime.rows import Features

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator, PercentFormatter
except ModuleNotFoundError as error:
    raise ImportError("pictures need the plot extra: pip install 'ecoc[plot]'") from error

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.image import AxesImage

    from ecoc._sklearn.classifier import ECOCClassifier

    _Code: TypeAlias = Codebook | ECOCClassifier | Predictor | ArrayLike

_Names: TypeAlias = Sequence[Any] | NDArray[Any]

__all__ = [
    "accuracy_grid",
    "codebook",
    "column_errors",
    "confusion_matrix",
    "row_distances",
    "trade_off",
]

_ORANGE, _BLUE = "#d55e00", "#0072b2"  # apart for colour-blind readers too
_MOST_TICKS = 50
_MOST_ANNOTATED = 26
_LONGEST_NAME = 24
_MOST_MODELS = 5000
_MOST_CELLS = 25_000_000


def codebook(code: _Code, class_names: _Names | None = None, *, ax: Axes | None = None) -> Axes:
    """Draws the code's entries, with a row for each class.

    `code` may be a Codebook or a matrix. It may also be a fitted classifier or a predictor, which
    supplies the names of the classes.
    """
    book, names = _code_and_names(code, class_names)
    _check_size(*book.shape)
    ax = ax or _new_axes(*book.shape)
    colours = ListedColormap([_ORANGE, "#f2f2f2", _BLUE])
    image = _draw_cells(ax, book.matrix, cmap=colours, vmin=-1.5, vmax=1.5)
    _colour_bar(image, ticks=[-1, 0, 1]).set_ticklabels(["-1", "0", "+1"])
    _name_ticks(ax.yaxis, names)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Column", ylabel="Class", title=f"Codebook, {book.n_classes} x {book.n_columns}")
    return ax


def row_distances(
    code: _Code, class_names: _Names | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draws how many columns put each two classes on opposite sides. The closest pairs are dark.

    `code` is anything that `codebook` takes.
    """
    book, names = _code_and_names(code, class_names)
    _check_size(book.n_classes, book.n_classes)
    ax = ax or _new_axes(book.n_classes, book.n_classes)
    distances = np.ma.MaskedArray(book.row_distances, np.eye(book.n_classes, dtype=bool))
    least, most = distances.min(), distances.max()
    image = _draw_cells(ax, distances, cmap="viridis", vmin=least - 0.5, vmax=most + 0.5)
    _colour_bar(image, label="Distance", ticks=MaxNLocator(integer=True, min_n_ticks=1))
    _annotate(image, distances, "{}")
    _name_ticks(ax.xaxis, names)
    _name_ticks(ax.yaxis, names)
    ax.set(xlabel="Class", ylabel="Class", title=f"Row distances, least {least}")
    return ax


def accuracy_grid(
    accuracy: ArrayLike, encoders: _Names, decoders: _Names, *, ax: Axes | None = None
) -> Axes:
    """Draws the accuracy of each encoder under each decoder.

    `accuracy` is a matrix of encoders x decoders, with values from 0 to 1. NaN marks a pair that
    has no result.
    """
    shares = np.ma.masked_invalid(np.asarray(accuracy, np.float64))
    if shares.shape != (len(encoders), len(decoders)):
        raise ValueError(
            f"accuracy must have shape {(len(encoders), len(decoders))}, not {shares.shape}"
        )
    if shares.count() == 0 or shares.min() < 0 or shares.max() > 1:
        raise ValueError("accuracy must hold shares from 0 to 1")
    ax = ax or _new_axes(*shares.shape, cell_inches=0.7)
    image = _draw_cells(ax, shares, cmap="viridis")
    _colour_bar(image, format=PercentFormatter(1))
    _annotate(image, shares, "{:.1%}")
    _name_ticks(ax.xaxis, decoders, longest=60)
    _name_ticks(ax.yaxis, encoders, longest=60)
    ax.set(xlabel="Decoder", ylabel="Encoder", title="Accuracy")
    return ax


def trade_off(
    accuracy: ArrayLike,
    cost: ArrayLike,
    names: _Names,
    cost_name: str = "Nanoseconds a row",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draws a point for each model, at its accuracy and its cost.

    The models that no other beats on both counts are joined by a line, and named. `accuracy` is
    from 0 to 1, and `cost` is positive. NaN marks a model that has no result.
    """
    shares, costs = np.asarray(accuracy, np.float64), np.asarray(cost, np.float64)
    if not shares.shape == costs.shape == (len(names),) or len(names) > _MOST_MODELS:
        raise ValueError(f"accuracy, cost and names must be of one length, at most {_MOST_MODELS}")
    best = np.flatnonzero(unbeaten(shares, costs))
    if len(best) == 0 or np.any((shares < 0) | (shares > 1) | (costs <= 0) | np.isinf(costs)):
        raise ValueError("accuracy must hold shares from 0 to 1, and cost positive numbers")
    best = best[np.argsort(costs[best], kind="stable")]
    ax = ax or _new_axes(6, 12)
    ax.scatter(costs, shares, color="#999999", s=16)
    ax.step(costs[best], shares[best], "o-", where="post", color=_BLUE)
    for number, model in enumerate(best, 1):
        point = costs[model], shares[model]
        side = (-9, 5) if number % 2 else (4, -11)  # neighbours may lie close together
        ax.annotate(str(number), point, xytext=side, textcoords="offset points", color=_BLUE)
    named = (
        f"{n}  {_short(names[m], 60)}, {shares[m]:.1%}" for n, m in enumerate(best.tolist(), 1)
    )
    key: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9, "in_layout": False}
    box = {"facecolor": "white", "edgecolor": "#cccccc", "alpha": 0.8}
    ax.text(
        0.97, 0.04, "\n".join(named), transform=ax.transAxes, ha="right", ma="left", bbox=box, **key
    )
    # Models far below every unbeaten one would squeeze the rest into a corner.
    low, high = shares[best].min(), shares[best].max()
    span = max(high - low, 0.02)
    ax.set_ylim(max(np.nanmin(shares) - 0.1 * span, low - span), high + 0.15 * span)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xscale="log", xlabel=cost_name, ylabel="Accuracy", title="Accuracy against cost")
    return ax


def column_errors(
    classifier: ECOCClassifier, X: Features, y: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """Draws each learner's error rate, on the rows whose class is on one of its two sides."""
    if not hasattr(classifier, "binary_outputs"):
        raise TypeError(f"column_errors takes a fitted ECOCClassifier, not {classifier!r}")
    code = classifier.codebook_.matrix
    classes = _indices(y, classifier.classes_.tolist())
    is_positive = classifier.binary_outputs(X) >= 0
    if len(classes) != len(is_positive) or len(classes) == 0:
        raise ValueError(f"X has {len(is_positive)} rows and y has {len(classes)} labels")
    sides = code[classes]
    n_seen = np.count_nonzero(sides, axis=0)
    n_wrong = np.count_nonzero(np.where(is_positive, sides < 0, sides > 0), axis=0)
    errors = n_wrong / np.where(n_seen > 0, n_seen, np.nan)

    ax = ax or _new_axes(6, len(errors))
    if len(errors) <= 200:
        ax.bar(np.arange(len(errors)), errors, color=_BLUE)
    else:  # one outline, as thousands of bars are slow and alias
        edges = np.arange(len(errors) + 1) - 0.5
        ax.stairs(errors, edges, fill=True, facecolor=_BLUE, edgecolor=_BLUE, linewidth=0.5)
    mean = np.nanmean(errors)
    ax.axhline(mean, color=_ORANGE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Column", ylabel="Error", title=f"Column errors, mean {mean:.1%}")
    ax.set(xlim=(-0.6, len(errors) - 0.4), ylim=(0, None))
    return ax


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: _Names | None = None,
    *,
    repeats: ArrayLike = 1,
    ax: Axes | None = None,
) -> Axes:
    """Draws the counts of rows by true and predicted class.

    Each count is coloured by its share of the true class. `labels` gives the classes and their
    order. By default they are the classes that occur, sorted. If the rows are tallied already,
    `repeats` says how many rows each pair of labels stands for.
    """
    order = np.unique([*np.ravel(y_true), *np.ravel(y_pred)]) if labels is None else labels
    names = list(order.tolist() if isinstance(order, np.ndarray) else order)
    truth, predicted = _indices(y_true, names), _indices(y_pred, names)
    if len(truth) != len(predicted) or len(truth) == 0:
        raise ValueError(f"y_true has {len(truth)} labels and y_pred has {len(predicted)}")
    _check_size(len(names), len(names))
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (truth, predicted), np.asarray(repeats))
    shares = np.ma.masked_equal(counts, 0) / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    ax = ax or _new_axes(*counts.shape)
    # The scale starts above white, so that one stray row shows against the empty cells.
    colours = ListedColormap(pyplot.get_cmap("Blues")(np.linspace(0.25, 1, 256)))
    image = _draw_cells(ax, shares, cmap=colours, vmin=0, vmax=1)
    _colour_bar(image, label="Share of the true class", format=PercentFormatter(1))
    _annotate(image, np.ma.masked_equal(counts, 0), "{}")
    _name_ticks(ax.xaxis, names)
    _name_ticks(ax.yaxis, names)
    title = f"Confusion matrix, accuracy {counts.trace() / counts.sum():.1%}"
    ax.set(xlabel="Predicted class", ylabel="True class", title=title)
    return ax


def _code_and_names(code: Any, class_names: _Names | None) -> tuple[Codebook, _Names]:
    if isinstance(code, Predictor):
        if code._model.codebook is None:
            raise ValueError("this model holds no codebook")
        book = Codebook(code._model.codebook)
    else:
        book = code.codebook_ if hasattr(code, "fit") else Codebook(code)
    names = getattr(code, "classes_", range(book.n_classes)) if class_names is None else class_names
    if len(names) != book.n_classes:
        raise ValueError(f"the code has {book.n_classes} classes, but {len(names)} names are given")
    return book, names


def _indices(labels: ArrayLike, classes: Sequence[Any]) -> NDArray[np.intp]:
    places = {label: k for k, label in enumerate(classes)}
    try:
        return np.array([places[label] for label in np.ravel(labels).tolist()], np.intp)
    except KeyError as error:
        raise ValueError(f"the label {error} is not one of the classes") from None


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > _MOST_CELLS:
        raise ValueError(
            f"{n_rows} x {n_columns} cells are too many to draw; the limit is 25 million"
        )


def _new_axes(n_rows: int, n_columns: int, cell_inches: float = 0.32) -> Axes:
    width = min(max(3.2 + cell_inches * n_columns, 6.4), 12)
    height = min(max(2 + cell_inches * n_rows, 4.8), 10.5)
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _draw_cells(ax: Axes, values: NDArray[Any], **style: Any) -> AxesImage:
    # Past a cell a pixel, colours are averaged; nearest would drop whole columns.
    is_fine = max(values.shape) > 600
    image = ax.imshow(
        values,
        aspect="auto",
        interpolation="antialiased" if is_fine else "nearest",
        interpolation_stage="rgba",
        **style,
    )
    if max(values.shape) <= _MOST_TICKS:
        n_rows, n_columns = values.shape
        ax.hlines(np.arange(1, n_rows) - 0.5, -0.5, n_columns - 0.5, "white", linewidth=0.8)
        ax.vlines(np.arange(1, n_columns) - 0.5, -0.5, n_rows - 0.5, "white", linewidth=0.8)
    return image


def _colour_bar(image: AxesImage, **style: Any) -> Any:
    return image.axes.figure.colorbar(image, ax=image.axes, aspect=30, pad=0.02, **style)


def _annotate(image: AxesImage, values: np.ma.MaskedArray[Any, Any], form: str) -> None:
    if max(values.shape) > _MOST_ANNOTATED:
        return
    colours = image.to_rgba(np.ma.asarray(image.get_array()))
    for row, column in np.argwhere(~np.ma.getmaskarray(values)):
        is_dark = np.dot(colours[row, column, :3], (0.3, 0.6, 0.1)) < 0.5
        image.axes.text(
            column,
            row,
            form.format(values[row, column]),
            color="white" if is_dark else "black",
            fontsize=9 if max(values.shape) <= 12 else 7,
            ha="center",
            va="center",
            in_layout=False,
        )


def _short(name: object, longest: int) -> str:
    """Cut in the middle, as long names often differ only at their ends."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}\u2026{text[-tail:]}"


def _name_ticks(axis: Axis, names: _Names, longest: int = _LONGEST_NAME) -> None:
    """Names every class that there is room for, as plain text."""
    step = math.ceil(len(names) / _MOST_TICKS)
    texts = [_short(name, longest) for name in list(names)[::step]]
    style: dict[str, Any] = {"fontsize": 8} if len(texts) > _MOST_ANNOTATED else {}
    if axis is axis.axes.xaxis and max(map(len, texts)) > (2 if style else 3):
        style |= {"rotation": 90 if style else 45, "rotation_mode": "anchor"}
        style |= {"ha": "right", "va": "center"}
    axis.set_ticks(range(0, len(names), step), texts, parse_math=False, usetex=False, **style)
