"""Sparse weights in ONNX: a loop over the rows, and within it one over a row's nonzero inputs.

So a run holds one input's weights at a time, however many rows it has. Adding all of a row's at
once would need a scatter that sums, which opset 13 lacks.
"""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from ecoc import _core
from ecoc.export._onnx_graph import Graph, Value
from ecoc.export._onnx_row import Row
from ecoc.export._parts import SparseWeights


def _nonzero_inputs(graph: Graph, row: Row, r: str) -> tuple[str, str]:
    """Those of row r, and their values. The last has no weights, as a Scan can't be empty."""
    inputs = row.inputs
    chosen, values = [], []
    if row.numbers:
        numbers = graph.op("Gather", row.numbers, r)
        is_used = graph.op("Not", graph.op("Equal", numbers, graph.reals(0)))
        chosen.append(graph.op("Squeeze", graph.op("NonZero", is_used), graph.integers([0])))
        values.append(graph.op("Gather", numbers, chosen[-1]))
    if row.marks:
        marks = graph.op("Gather", row.marks, r)
        chosen.append(graph.op("Add", marks, graph.integers(inputs.n_numbers)))
        values.append(graph.reals(np.ones(len(inputs.columns))))
    chosen.append(graph.integers([inputs.n_numbers + inputs.n_marks]))
    values.append(graph.reals([0]))
    return graph.op("Concat", *chosen, axis=0), graph.op("Concat", *values, axis=0)


def _added(
    graph: Graph, weights: SparseWeights, sums: str, first: str, end: str, factor: str
) -> str:
    """`sums` with one input's products, whose outputs all differ."""
    outputs = graph.op("Slice", graph.exact(weights.outputs), first, end)
    outputs = graph.op("Cast", outputs, to=TensorProto.INT64)
    values = graph.op("Slice", graph.exact(weights.values), first, end)
    if weights.scales.size:
        values = graph.op("Cast", values, to=graph.real_type)
    before = graph.op("GatherElements", sums, outputs)
    after = graph.op("Add", before, graph.op("Mul", values, factor))
    return graph.op("ScatterElements", sums, outputs, after)


def _row_outputs(graph: Graph, row: Row, model: _core.Model, r: str) -> str:
    weights = SparseWeights.of(model)
    chosen, factors = _nonzero_inputs(graph, row, r)
    if weights.scales.size:
        scales = graph.op("Gather", graph.reals(np.pad(weights.scales, (0, 1))), chosen)
        factors = graph.op("Mul", factors, scales)
    # No file has room for more weights than int32 counts.
    starts = graph.exact(np.append(weights.starts, weights.starts[-1]).astype(np.int32))
    chosen = graph.op("Unsqueeze", chosen, graph.integers([1]))
    firsts = graph.op("Gather", starts, chosen)
    ends = graph.op("Gather", starts, graph.op("Add", chosen, graph.integers(1)))

    sums, bound = Value(graph.real_type, [len(model.bias)]), Value(TensorProto.INT32, [1])
    body = graph.body(
        lambda *given: [_added(graph, weights, *given)],
        [sums, bound, bound, Value(graph.real_type, [])],
        [sums],
    )
    bias = graph.reals(model.bias + row.inputs.unset_products(model))
    return graph.op("Scan", bias, firsts, ends, factors, body=body, num_scan_inputs=3)


def sparse_outputs(graph: Graph, row: Row, model: _core.Model) -> str:
    n_outputs, condition = len(model.bias), Value(TensorProto.BOOL, [])
    body = graph.body(
        lambda r, goes_on: [graph.op("Identity", goes_on), _row_outputs(graph, row, model, r)],
        [Value(TensorProto.INT64, []), condition],
        [condition, Value(graph.real_type, [n_outputs])],
    )
    shape = graph.op("Shape", row.numbers or row.marks or "")
    n_rows = graph.op("Gather", shape, graph.integers(0))
    return graph.op("Loop", n_rows, graph.exact(np.array(True)), body=body)
