"""Shogun's encoders and decoders, as settings for the native ones."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, create_decoder
from ecoc._codes.encoders import Encoder, as_encoder, create_encoder
from ecoc.shogun._features import FEATURES, Features
from ecoc.shogun._labels import LABELS, MulticlassLabels
from ecoc.shogun._object import Parameter, ShogunObject, probability, whole_number
from ecoc.shogun._seeds import SEED, first_seed


class ECOCEncoder(ShogunObject):
    """The base of Shogun's encoders. A subclass overrides `create_codebook`."""

    _native_name: ClassVar[str]
    _parameters: ClassVar = {"seed": SEED}

    def __init__(self) -> None:
        super().__init__()

    def _options(self, seed: int) -> dict[str, Any]:
        return {}

    def _encoder(self, fallback_seed: int | None = None) -> Encoder:
        if not hasattr(self, "_native_name"):
            raise TypeError(f"{self.get_name()} must override create_codebook")
        seed = first_seed(self.get("seed"), fallback_seed)
        return create_encoder(self._native_name, **self._options(seed))

    def _encoder_for(self, features: Features, labels: MulticlassLabels, seed: int) -> Encoder:
        """The encoder for a machine that trains on `features` and `labels`."""
        return self._encoder(seed)

    def _codebook(self, num_classes: int) -> Codebook:
        return self._encoder().create_codebook(num_classes)

    def create_codebook(self, num_classes: int) -> NDArray[np.int32]:
        """The code in Shogun's layout: code length x classes."""
        return self._codebook(num_classes).matrix.T.astype(np.int32)


class ECOCOVREncoder(ECOCEncoder):
    """One-vs-rest: a column for each class, against all the others."""

    _native_name = "ovr"


class ECOCOVOEncoder(ECOCEncoder):
    """One-vs-one: a column for each pair of classes."""

    _native_name = "ovo"


class _RandomEncoder(ECOCEncoder):
    _parameters: ClassVar = {
        "seed": SEED,
        "maxiter": Parameter(10000, whole_number(1)),
        "codelen": Parameter(0, whole_number(0)),
    }

    def _options(self, seed: int) -> dict[str, Any]:
        return {
            "random_state": seed,
            "n_draws": self.get("maxiter"),
            "n_columns": self.get("codelen") or None,
            "p_positive": self.get("pposone"),
        }

    def get_default_code_length(self, num_classes: int) -> int:
        """The length used when `codelen` is 0. It stops at the number of distinct columns."""
        encoder = create_encoder(self._native_name, n_draws=1, random_state=0)
        return encoder.create_codebook(num_classes).n_columns


class ECOCRandomDenseEncoder(_RandomEncoder):
    """The best of `maxiter` random codes of -1 and +1."""

    _native_name = "random_dense"
    _parameters: ClassVar = {**_RandomEncoder._parameters, "pposone": Parameter(0.5, probability)}

    def __init__(self, maxiter: int = 10000, codelen: int = 0, pposone: float = 0.5) -> None:
        ShogunObject.__init__(self, maxiter=maxiter, codelen=codelen, pposone=pposone)

    def set_probability(self, pposone: float) -> None:
        self.put("pposone", pposone)


class ECOCRandomSparseEncoder(_RandomEncoder):
    """The best of `maxiter` random codes of -1, 0 and +1."""

    _native_name = "random_sparse"
    _parameters: ClassVar = {
        **_RandomEncoder._parameters,
        "pzero": Parameter(0.5, probability),
        "pposone": Parameter(0.25, probability),
        "pnegone": Parameter(0.25, probability),
    }

    def __init__(
        self,
        maxiter: int = 10000,
        codelen: int = 0,
        pzero: float = 0.5,
        pposone: float = 0.25,
        pnegone: float = 0.25,
    ) -> None:
        ShogunObject.__init__(self, maxiter=maxiter, codelen=codelen)
        self.set_probability(pzero, pposone, pnegone)

    def set_probability(self, pzero: float, pposone: float, pnegone: float) -> None:
        shares = {"pzero": pzero, "pposone": pposone, "pnegone": pnegone}
        total = sum(probability(name, share) for name, share in shares.items())
        if abs(total - 1) >= 1e-6:
            raise ValueError(f"pzero, pposone and pnegone must sum to 1, not {total}")
        self._put_together(**shares)

    def _options(self, seed: int) -> dict[str, Any]:
        shares = {"p_zero": self.get("pzero"), "p_negative": self.get("pnegone")}
        return super()._options(seed) | shares


class ECOCDiscriminantEncoder(ECOCEncoder):
    """A binary tree of classes, split by Shogun's rule.

    In a machine, it reads the training data unless it was given features and labels of its own.
    """

    _native_name = "discriminant"
    _parameters: ClassVar = {
        "seed": SEED,
        "iterations": Parameter(25, whole_number(0)),
        "features": FEATURES,
        "labels": LABELS,
    }

    def set_features(self, features: Features) -> None:
        self.put("features", features)

    def set_labels(self, labels: MulticlassLabels) -> None:
        self.put("labels", labels)

    def get_sffs_iterations(self) -> int:
        return int(self.get("iterations"))

    def set_sffs_iterations(self, iterations: int) -> None:
        self.put("iterations", iterations)

    def _options(self, seed: int) -> dict[str, Any]:
        return {
            "random_state": seed,
            "n_iterations": self.get("iterations"),
            "split_rule": "shogun",
        }

    def _encoder_for(self, features: Features, labels: MulticlassLabels, seed: int) -> Encoder:
        own_features, own_labels = self.get("features") or features, self.get("labels") or labels
        encoder = self._encoder(seed)
        if own_features is features and own_labels is labels:
            return encoder
        if not np.array_equal(np.unique(own_labels.get_labels()), np.unique(labels.get_labels())):
            raise ValueError(f"the labels of the {self.get_name()} and machine differ in classes")
        n_classes = labels.get_num_classes()
        return as_encoder(
            encoder.create_codebook(n_classes, own_features._rows, own_labels.get_labels())
        )

    def _codebook(self, num_classes: int) -> Codebook:
        features, labels = self.get("features"), self.get("labels")
        if features is None or labels is None:
            raise ValueError(f"{self.get_name()} needs data: call set_features and set_labels")
        return self._encoder().create_codebook(num_classes, features._rows, labels.get_labels())


class ECOCForestEncoder(ECOCDiscriminantEncoder):
    """Several discriminant trees, side by side."""

    _native_name = "forest"
    _parameters: ClassVar = {
        **ECOCDiscriminantEncoder._parameters,
        "num_trees": Parameter(3, whole_number(1)),
    }

    def get_num_trees(self) -> int:
        return int(self.get("num_trees"))

    def set_num_trees(self, num_trees: int) -> None:
        self.put("num_trees", num_trees)

    def _options(self, seed: int) -> dict[str, Any]:
        return super()._options(seed) | {"n_trees": self.get("num_trees")}


class ECOCDecoder(ShogunObject):
    _native_name: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()

    def _decoder(self) -> Decoder:
        if type(self).decide_label is not ECOCDecoder.decide_label:
            raise TypeError(
                f"a machine can't call {self.get_name()}.decide_label, because it predicts from a "
                "compiled plan; derive from ecoc.Decoder, which ECOCStrategy also takes"
            )
        return create_decoder(self._native_name)

    def decide_label(self, outputs: ArrayLike, codebook: ArrayLike) -> int:
        """The class index for one sample's margins. `codebook` is code length x classes."""
        if np.ndim(outputs) != 1:
            raise ValueError(f"outputs must be a vector, not of shape {np.shape(outputs)}")
        margins = np.reshape(outputs, (1, -1))
        return int(create_decoder(self._native_name).decode(margins, np.transpose(codebook))[0])


class ECOCAEDDecoder(ECOCDecoder):
    """Attenuated Euclidean distance, which leaves out a code word's zeros."""

    _native_name = "aed"


class ECOCEDDecoder(ECOCDecoder):
    """Euclidean distance from the margins to each code word."""

    _native_name = "ed"


class ECOCHDDecoder(ECOCDecoder):
    """Hamming distance from the margins' signs to each code word."""

    _native_name = "hd"


class ECOCIHDDecoder(ECOCDecoder):
    """Inverse Hamming decoding, which allows for the distances between code words."""

    _native_name = "ihd"


class ECOCLLBDecoder(ECOCDecoder):
    """Linear loss-based decoding: the code word whose product with the margins is largest."""

    _native_name = "llb"
