"""Learning row by row in plain NumPy, from the definitions in docs/incremental.md."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit


def step(loss, margin, variance, cost):
    """How far a row moves the weights along inverse(H) x, and the curvature that it adds."""
    if loss == "logistic":
        if margin >= 12:
            return 0, 0
        length = brentq(lambda t: t - cost * expit(-margin - t * variance), 0, cost, xtol=1e-14)
        pull = length / cost
        return length, cost * pull * (1 - pull)
    if margin >= 1:
        return 0, 0
    if loss == "hinge":
        return min(cost, (1 - margin) / variance), cost
    return 2 * cost * (1 - margin) / (1 + 2 * cost * variance), 2 * cost


def whole_hessian(rows, signs, costs, loss):
    """The intercept, and then the weights."""
    weights, hessian = np.zeros(rows.shape[1] + 1), np.eye(rows.shape[1] + 1)
    for x, cost in zip(np.c_[np.ones(len(rows)), rows] * signs[:, None], costs, strict=True):
        direction = np.linalg.solve(hessian, x)
        length, curvature = step(loss, weights @ x, x @ direction, cost)
        weights += length * direction
        hessian += curvature * np.outer(x, x)
    return weights


def diagonal_hessian(rows, signs, costs, loss):
    weights, variances = np.zeros(rows.shape[1] + 1), np.ones(rows.shape[1] + 1)
    shares = np.r_[0.1, np.ones(rows.shape[1])]
    for x, cost in zip(np.c_[np.ones(len(rows)), rows] * signs[:, None], costs, strict=True):
        parts = variances * x * x
        length, curvature = step(loss, weights @ x, parts.sum(), cost)
        weights += length * variances * x
        variances /= 1 + shares * curvature * parts / (1 + curvature * (parts.sum() - parts))
    return weights
