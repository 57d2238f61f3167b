"""Random models, and what they should predict by plain NumPy."""

import numpy as np

from ecoc import _core

MAPS = {
    "identity": lambda z: z,
    "sign": lambda z: np.where(z >= 0, 1.0, -1.0),
    "square": np.square,
    "relu": lambda z: np.maximum(z, 0),
    "squared_relu": lambda z: np.maximum(z, 0) ** 2,
    "exp": np.exp,
    "softplus": lambda z: np.logaddexp(0, z),
    "clip": lambda z: np.clip(z, -1, 1),
}


class NumpyModel:
    """`terms` are (map, K x L coefficients, scale, shift)."""

    def __init__(self, coef, bias, constant, terms):
        self.coef, self.bias, self.constant, self.terms = coef, bias, constant, terms

    @classmethod
    def random(cls, rng, d, L, K, maps, density=1.0):
        terms = []
        for name in maps:
            A = rng.normal(size=(K, L)) * (rng.random((K, L)) < density)
            A[1:, 0] = 0.7  # a column that most classes share
            scaled = rng.random() < 0.5
            terms.append((name, A, *(rng.normal(size=(2, L)) / 2 if scaled else ((), ()))))
        coef = rng.normal(size=(L, d)) / np.sqrt(d)
        return cls(coef, rng.normal(size=L), rng.normal(size=K), terms)

    @classmethod
    def voting(cls, coef, bias, code, break_ties=False):
        terms = [("sign", code / 2, (), ())]
        if break_ties:
            terms.append(("clip", code * 0.15 / np.abs(code).sum(axis=1).max(), (), ()))
        return cls(coef, bias, np.zeros(len(code)), terms)

    def native(self):
        terms = [_core.Term(*term) for term in self.terms]
        plan = _core.Plan(len(self.bias), self.constant, terms)
        return _core.Model.linear(self.coef, self.bias, plan)

    def scores(self, X):
        margins = X @ self.coef.T + self.bias
        total = self.constant
        for name, A, scale, shift in self.terms:
            total = total + MAPS[name](margins * scale + shift if len(scale) else margins) @ A.T
        return total
