"""What to say about the names of Shogun's that aren't here."""

from __future__ import annotations

import dis
import re
import sys
from typing import Any

# The first pattern that is found in a name gives its advice.
_ADVICE = {
    r"RelaxedTree|ConditionalProbabilityTree": "ECOCStrategy with ECOCDiscriminantEncoder",
    r"^(KNN|LMNN)|NearestCentroid": "sklearn.neighbors",
    r"RandomForest|Bagging|Boost|GBMachine|MajorityVote|MeanRule": "sklearn.ensemble",
    r"CART|C45|ID3|CHAID": "sklearn.tree",
    r"NaiveBayes": "sklearn.naive_bayes",
    r"^(MC)?[LQ]DA$": "sklearn.discriminant_analysis",
    r"^Neural|RBM|Autoencoder|DeepBelief": "sklearn.neural_network",
    r"GaussianProcess|Likelihood|Inference": "sklearn.gaussian_process",
    r"^MKL|^Combined|GMNPSVM|LaRank|ScatterSVM": "MulticlassLibSVM with one kernel",
    r"MulticlassLogistic": "LinearMulticlassMachine with LibLinear(L2R_LR)",
    r"Multiclass.*(OCAS|LibLinear)": "MulticlassLibLinear",
    r"SVR|OneClass": "sklearn.svm",
    r"SVMOcas|SVMLin|SGD|NewtonSVM|Perceptron|OnlineLibLinear": "LibLinear",
    r"SVM": "LibSVM",
    r"Regression|Ridge": "sklearn.linear_model",
    r"KMeans|Hierarchical|GMM": "sklearn.cluster or sklearn.mixture",
    r"ModelSelection|ParameterCombination": "a loop over CrossValidation, or ecoc.ECOCSearchCV",
    r"PCA|ICA|FactorAnalysis": "sklearn.decomposition on the arrays",
    r"Preproc|^Prune|Rescale|NormOne|LogPlusOne": "sklearn.preprocessing on the arrays",
    r"String|Tokenizer|HashedDoc": "sklearn.feature_extraction.text with SparseRealFeatures",
    r"Kernel": "GaussianKernel, LinearKernel or PolyKernel",
    r"Distance|Metric": "sklearn.metrics.pairwise",
    r"Features$": "RealFeatures or SparseRealFeatures",
    r"RejectionStrategy": "ThresholdRejectionStrategy",
    r"Error$|Evaluation$": "sklearn.metrics",
}


def advice_for(name: str) -> str | None:
    return next((use for pattern, use in _ADVICE.items() if re.search(pattern, name)), None)


def out_of_scope(name: str) -> str:
    return (
        f"{name!r} isn't in ecoc.shogun, which covers Shogun's multiclass linear and kernel "
        f"machines; the rest is out of scope. Use {advice_for(name) or 'scikit-learn'} instead."
    )


def missing_name(name: str) -> Any:
    """The `__getattr__` of every module that stands for one of Shogun's."""
    if name.startswith("_"):
        raise AttributeError(name)
    # `hasattr` needs an AttributeError, but `from ... import` would throw its message away.
    caller = sys._getframe(1)
    if caller.f_code.co_code[caller.f_lasti] == dis.opmap["IMPORT_FROM"]:
        raise ImportError(out_of_scope(name))
    raise AttributeError(out_of_scope(name))
