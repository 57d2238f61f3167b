"""Compares a narrower model's labels with the scores of the model that it was made from."""

import numpy as np

# Of the range of a row's scores: how far below the best a narrower model's choice may be.
NEAR = {"float64": 0, "float32": 1e-5, "int8": 5e-3}


def assert_differs_only_on_near_ties(predictor, X, scores):
    chosen = scores[np.arange(len(scores)), predictor.predict_indices(X)]
    slack = NEAR[predictor.dtype] * np.ptp(scores, axis=1)
    assert np.all(scores.max(axis=1) - chosen <= slack)
    # Were most rows near-ties, that would show nothing.
    assert np.mean(np.ptp(np.sort(scores)[:, -2:], axis=1) > slack) > 0.9
