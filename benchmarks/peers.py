"""Setting up the peers that prediction is compared with."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

import ecoc

PAIRS = (("random_dense", "llb"), ("ovo", "hd"))


def repeat_rows(X: np.ndarray, n_rows: int) -> np.ndarray:
    return np.resize(X.astype(np.float32), (n_rows, X.shape[1]))


def require_agreement(ours: np.ndarray, theirs: np.ndarray) -> None:
    share = np.mean(ours == theirs)
    if share < 0.999:
        raise AssertionError(f"only {share:.2%} of the labels agree, so the times don't compare")


def output_code_classifier(
    clf: ecoc.ECOCClassifier, X: np.ndarray, y: np.ndarray
) -> OutputCodeClassifier:
    """scikit-learn's ECOC, with as many columns as `clf`."""
    code_size = (clf.codebook_.n_columns + 0.5) / len(clf.classes_)
    return OutputCodeClassifier(LinearSVC(), code_size=code_size, random_state=0).fit(
        X.astype(np.float32), y
    )


def onnx_session(model: bytes | str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnx_linear_svc(coef: np.ndarray, bias: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """ONNX Runtime's class indices, for a plain LinearSVC with these weights."""
    plain = LinearSVC(tol=1).fit(np.repeat(coef, 2, axis=0), np.arange(2 * len(coef)) // 2)
    plain.coef_, plain.intercept_ = coef, bias
    session = onnx_session(to_onnx(plain, coef[:1].astype(np.float32)).SerializeToString())
    label = [session.get_outputs()[0].name]
    return lambda X: session.run(label, {"X": X})[0]


def onnx_network(network: MLPClassifier) -> onnx.ModelProto:
    """The leanest graph for its class indices: no softmax, and each bias within its product."""
    nodes, constants, value = [], [], "X"
    for n, layer in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        if n:
            nodes.append(helper.make_node("Relu", [value], [value := f"active{n}"]))
        names = [f"weights{n}", f"bias{n}"]
        constants += map(numpy_helper.from_array, map(np.float32, layer), names)
        nodes.append(helper.make_node("Gemm", [value, *names], [value := f"sums{n}"]))
    nodes.append(helper.make_node("ArgMax", [value], ["index"], axis=1, keepdims=0))
    rows = helper.make_tensor_value_info("X", TensorProto.FLOAT, ["rows", network.n_features_in_])
    index = helper.make_tensor_value_info("index", TensorProto.INT64, ["rows"])
    graph = helper.make_graph(nodes, "network", [rows], [index], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
