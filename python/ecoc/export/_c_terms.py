"""Lays a plan's terms out by column, so that each margin is used once and never stored."""

from __future__ import annotations

import numpy as np

from ecoc.export._c_source import Source
from ecoc.export._parts import Term


def add_term(
    source: Source, index: int, term: Term, n_classes: int, z: str, value: str, product: str
) -> None:
    """`z` is C for the map's argument, `value` for its result, and `product` for `value * {}`."""
    prefix = f"model_term{index}"
    n_columns = len(term.shared)
    if term.coefficients.size == 0:
        spread = "(void)j, (void)scores;"
    elif 2 * term.coefficients.size > n_classes * n_columns:
        matrix = np.zeros((n_columns, n_classes), term.coefficients.dtype)
        matrix[term.columns, term.classes] = term.coefficients
        source.array(f"{prefix}_entries", matrix)
        entry = product.format(f"{prefix}_entries[j * MODEL_N_CLASSES + k]")
        spread = f"for (size_t k = 0; k < MODEL_N_CLASSES; ++k)\n        scores[k] += {entry};"
    else:
        order = np.argsort(term.columns, kind="stable")
        starts = np.searchsorted(term.columns[order], np.arange(n_columns + 1))
        if np.array_equal(starts, starts[1] * np.arange(n_columns + 1)):
            first, end = f"{starts[1]} * j", f"{starts[1]} * (j + 1)"
        else:
            source.array(f"{prefix}_starts", starts)
            first, end = f"(size_t){prefix}_starts[j]", f"(size_t){prefix}_starts[j + 1]"
        place = "p"
        if not np.array_equal(term.classes[order], np.arange(len(order))):
            place = source.element(f"{prefix}_classes", term.classes[order], "p")
        entry = product.format(source.element(f"{prefix}_entries", term.coefficients[order], "p"))
        spread = f"for (size_t p = {first}; p < {end}; ++p)\n        scores[{place}] += {entry};"
    shared = "0"
    if term.shared.any():
        shared = product.format(source.element(f"{prefix}_shared", term.shared, "j"))
    source.add(
        "common.term", index=index, map=term.map, z=z, value=value, spread=spread, shared=shared
    )


def term_calls(n_terms: int) -> str:
    calls = [f"shared += model_term{index}(j, output, scores);" for index in range(n_terms)]
    return "\n        ".join(calls) or "(void)output;"
