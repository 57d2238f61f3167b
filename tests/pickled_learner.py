"""A learner that golden pickles hold, so that they depend on no release of scikit-learn's."""

import numpy as np


class NearestMean:
    def get_params(self, deep=True):
        return {}

    def fit(self, X, y):
        self.means_ = [X[y == side].mean(axis=0) for side in (-1, 1)]
        return self

    def decision_function(self, X):
        return np.subtract(*(np.linalg.norm(X - mean, axis=1) for mean in self.means_))
