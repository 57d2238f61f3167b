"""The table stage in C.

A row is read into its numbers and then one place for each column of categories, so its length
doesn't grow with the categories. A linear layer adds the weights at those places.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecoc import _core
from ecoc.export._c_inputs import cell_expression
from ecoc.export._c_source import Source
from ecoc.export._fixed_point import largest_dots, to_fixed
from ecoc.export._inputs import MISSING_TEXTS, Inputs

MISSING_INT = -(2**31)
_SLOT_BITS = 15  # of a place, in each int16 of a quantised row


def _slots_a_column(model: _core.Model, inputs: Inputs) -> int:
    is_long = any(column.n_places >> _SLOT_BITS for column in inputs.columns)
    return 2 if model.precision == "int8" and is_long else 1


def row_length(model: _core.Model, inputs: Inputs) -> int:
    """Of a row once it has been read."""
    return inputs.n_numbers + _slots_a_column(model, inputs) * len(inputs.columns)


def has_integer_categories(inputs: Inputs) -> bool:
    keys = (column.numbers for column in inputs.columns)
    return all(np.all((some == np.floor(some)) & (np.abs(some) < 2**31)) for some in keys)


class TableFunctions:
    """Adds the tables that every type of row shares, and then a function for each type."""

    def __init__(self, source: Source, model: _core.Model, inputs: Inputs) -> None:
        self._source, self._inputs = source, inputs
        self._parts: dict[str, object] = {}
        source.add("table.sizes", n_columns=len(inputs.columns), n_marks=inputs.n_marks)
        if inputs.checked_features.size:
            self._parts |= {
                "n_checked": len(inputs.checked_features),
                "checked": cell_expression(source, "model_checked", inputs.checked_features),
                "has_fill": source.element(
                    "model_has_fill", np.isfinite(inputs.checked_fills).astype(int), "i"
                ),
            }
        if inputs.columns:
            self._add_columns(_slots_a_column(model, inputs))
        if any(column.words for column in inputs.columns):
            _add_word_code(source, inputs)

    def _add_columns(self, n_slots: int) -> None:
        source, inputs, columns = self._source, self._inputs, self._inputs.columns

        def each(name: str, values: Any) -> str:
            return source.element(f"model_column_{name}", values, "c")

        features = np.array([column.feature for column in columns])
        self._parts |= {
            "categorical": cell_expression(source, "model_column_features", features, "c"),
            "missing": each("missing", [column.missing for column in columns]),
            "unseen": each("unseen", [column.unseen for column in columns]),
        }
        if any(column.size for column in columns):
            self._parts["size"] = each("sizes", [column.size for column in columns])
        if any(column.words for column in columns):
            self._parts["is_words"] = each("is_words", [int(bool(c.words)) for c in columns])
        if any(n_keys := [len(column.numbers) for column in columns]):
            self._parts["first_key"] = each("first_keys", np.cumsum(n_keys) - n_keys)

        self._parts["store"], load = _slot_code(str(source.defaults["input"]), n_slots)
        if inputs.n_marks:
            are_all_read = inputs.n_marks == len(inputs.marks)
            if not are_all_read:
                source.array("model_marks", inputs.marks)
            source.add(
                "table.mark",
                load=load,
                n_places=each("n_places", np.diff(inputs.starts)),
                first_place=each("first_places", inputs.starts[:-1]),
                mark="place" if are_all_read else "model_marks[place]",
            )

    def add_read(self, route: str, **numbers: str) -> None:
        """Defines model_read for reals or, if `route` is "_int", for integers.

        `numbers` are C for a number's `feature` and `fill`, and to `convert` it into inputs[i].
        """
        source, inputs = self._source, self._inputs
        parts = {**self._parts, **numbers, "route": route}
        parts["cell"] = "int32_t" if route else source.defaults["real"]
        source.add(f"table.state{route}")
        if inputs.columns:
            source.add("table.place", find=self._joined(self._searches(route), parts), **parts)
        loops = {
            "check_numbers": inputs.checked_features.size,
            "read_numbers": inputs.n_numbers,
            "read_places": inputs.columns,
        }
        needed = [loop for loop, is_needed in loops.items() if is_needed]
        source.add("table.read", loops=self._joined(needed, parts), **parts)
        if source.defaults["input"] == "int16_t":
            source.add("table.quantize", **parts)

    def _searches(self, route: str) -> list[str]:
        source = self._source
        searches = ["find_word"] if "is_words" in self._parts else []
        if "first_key" not in self._parts:
            return searches
        real = np.float64 if route else source.real
        keys = np.concatenate([column.keys(real) for column in self._inputs.columns])
        source.array(f"model_keys{route}", to_fixed(keys, 0) if route else keys)
        if source.real is np.float64:
            source.add("table.are_alike")
            return [*searches, "find_number", "find_alike"]
        return [*searches, "find_number"]

    def _joined(self, pieces: list[str], parts: dict[str, object]) -> str:
        return self._source.lines([f"table.{piece}" for piece in pieces], **parts)


def add_real_reads(
    source: Source, model: _core.Model, inputs: Inputs, feature: str, values: dict[str, str]
) -> None:
    """Defines model_read into a row of reals for each route, given its C for number i's value."""
    fill = source.element("model_fills", np.nan_to_num(inputs.fills - inputs.offsets), "i")
    reader = TableFunctions(source, model, inputs)
    for route, value in values.items():
        reader.add_read(route, feature=feature, fill=fill, convert=f"inputs[i] = {value};")


def _slot_code(kind: str, n_slots: int) -> tuple[str, str]:
    """C that stores column c's `place` in `inputs`, and C that gives it back from `x`."""
    if n_slots == 1:
        slot = "MODEL_N_NUMBERS + c"
        return f"inputs[{slot}] = ({kind})place;", f"(size_t)x[{slot}]"
    low, high = "MODEL_N_NUMBERS + 2 * c", "MODEL_N_NUMBERS + 2 * c + 1"
    store = f"inputs[{low}] = ({kind})(place & {2**_SLOT_BITS - 1});\n        "
    store += f"inputs[{high}] = ({kind})(place >> {_SLOT_BITS});"
    return store, f"(size_t)x[{low}] + ((size_t)x[{high}] << {_SLOT_BITS})"


def _add_word_code(source: Source, inputs: Inputs) -> None:
    columns = [column for column in inputs.columns if column.words]
    lists = [sorted(column.codes().items()) for column in columns]
    texts = [text for entries in lists for text, _ in entries]
    starts = source.texts("model_texts", [*texts, *MISSING_TEXTS], "word")
    source.array("model_text_starts", starts)
    source.array("model_text_lists", np.cumsum([0, *map(len, lists), len(MISSING_TEXTS)]))
    code = "entry - (int32_t)model_text_lists[list]"
    if len(texts) > sum(column.size for column in columns):  # some have two spellings
        source.array("model_text_codes", [place for entries in lists for _, place in entries])
        code = "model_text_codes[entry]"
    feature = source.element("model_word_features", [column.feature for column in columns], "list")
    source.add("table.word_code", n_lists=len(lists), feature=feature, code=code)


def product_expression(
    source: Source, inputs: Inputs, layer: _core.Model, weights: str, dot: str
) -> str:
    """C for output j of a linear `layer` before its bias. `dot` names the function for numbers."""
    source.array(weights, layer.coef)
    if not inputs.n_marks:
        return f"{dot}({weights} + j * MODEL_N_NUMBERS, x, MODEL_N_NUMBERS)"
    row = f"{weights} + j * (MODEL_N_NUMBERS + MODEL_N_MARKS)"
    parts = [f"{dot}({row}, x, MODEL_N_NUMBERS)"] if inputs.n_numbers else []
    parts.append(f"model_mark_sum({row} + MODEL_N_NUMBERS, x)")
    unset: NDArray[Any]
    unset, steps = inputs.mark_steps(layer)
    if layer.precision == "int8":
        step = " * " + source.element("model_mark_steps", to_fixed(steps, 0), "i")
        total = "int32_t" if largest_dots(layer.coef).max() < 2**31 else "int64_t"
        source.add("table.mark_sum", total=total, weight="int8_t", step=step)
        unset = to_fixed(unset, 0)
    else:
        real = source.defaults["real"]
        source.add("table.mark_sum", total=real, weight=real, step="")
    if unset.any():
        parts.append(source.element("model_unset_sums", unset, "j"))
    return f"({' + '.join(parts)})"


def coordinates_code(
    source: Source, inputs: Inputs, number: str, marks: tuple[NDArray[Any], ...]
) -> str:
    """C that fills an RBF kernel's coordinates u. `number` is C for that of number j, and `marks`
    are the others' values when unset and when set.
    """
    lines = []
    if inputs.n_numbers:
        lines.append(f"for (size_t j = 0; j < MODEL_N_NUMBERS; ++j)\n        u[j] = {number};")
    if inputs.n_marks:
        source.add(
            "table.spread",
            unset=source.element("model_unset_marks", marks[0], "i"),
            when_set=source.element("model_set_marks", marks[1], "i"),
        )
        lines.append("model_spread_marks(x, u + MODEL_N_NUMBERS);")
    return "\n    ".join(lines)
