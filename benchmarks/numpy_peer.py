"""A fitted model in NumPy, as a skilled user would write it.

The weights are float32 and folded, each stage is one product, results are overwritten in place,
and rows go in chunks that stay in the cache.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import ecoc

CHUNKS = (64, 256, 1024, 4096)
Stage = Callable[[np.ndarray], np.ndarray]


def narrow(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32)


def coefficients(term: ecoc._core.Term, shape: tuple[int, int]) -> np.ndarray:
    """Columns x classes."""
    matrix = np.zeros(shape) + (term.shared if len(term.shared) else 0)
    rows = np.repeat(np.arange(shape[0]), np.diff(term.class_starts))
    matrix[rows, term.columns] += term.coefficients
    return narrow(matrix.T)


def feature_map(model: ecoc._core.Model) -> Stage:
    if model.kernel is None:
        return lambda X: X
    offset, scale, landmarks = map(narrow, model.kernel)
    doubled, norms = narrow(2 * landmarks.T), (landmarks**2).sum(axis=1)

    def similarities(X: np.ndarray) -> np.ndarray:
        U = X - offset
        U *= scale
        Z = U @ doubled
        Z -= norms
        Z -= np.einsum("ij,ij->i", U, U)[:, None]
        return np.exp(Z, out=Z)

    return similarities


def decoder(model: ecoc._core.Model) -> Stage:
    """From the products with the weights to scores, for the plans that the benchmarks use."""
    bias, terms, shape = narrow(model.bias), model.plan.terms, (model.n_classes, len(model.bias))
    maps, matrices = [term.map for term in terms], [coefficients(term, shape) for term in terms]

    def linear(products: np.ndarray) -> np.ndarray:
        return np.add(products, bias, out=products)

    def votes(products: np.ndarray) -> np.ndarray:
        scores = (products >= -bias).astype(np.float32) @ matrices[0]
        return np.subtract(scores, matrices[0].sum(axis=0) / 2, out=scores)

    def squared_hinge(products: np.ndarray) -> np.ndarray:
        positive = np.subtract(1 - bias, products)
        negative = np.add(products, 1 + bias, out=products)
        for loss in (positive, negative):
            np.square(np.maximum(loss, 0, out=loss), out=loss)
        scores = positive @ matrices[0]
        return np.add(scores, negative @ matrices[1], out=scores)

    return {"identity": linear, "sign": votes, "squared_relu": squared_hinge}[maps[0]]


def numpy_predictors(predictor: ecoc.Predictor) -> list[Stage]:
    """One for each size of chunk."""
    model = predictor._model
    inputs, weights, scores = feature_map(model), narrow(model.coef.T), decoder(model)

    def predict(X: np.ndarray, chunk: int) -> np.ndarray:
        best = np.empty(len(X), np.intp)
        for first in range(0, len(X), chunk):
            rows = slice(first, first + chunk)
            scores(inputs(X[rows]) @ weights).argmax(axis=1, out=best[rows])
        return predictor.classes_[best]

    return [lambda X, chunk=chunk: predict(X, chunk) for chunk in CHUNKS]
