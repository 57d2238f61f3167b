"""Strategies: how a machine splits its classes into binary problems, and reads their margins."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, as_decoder, create_decoder
from ecoc._codes.encoders import Encoder, as_encoder, create_encoder
from ecoc._runtime.warnings import warn
from ecoc.shogun._codes import ECOCDecoder, ECOCEncoder
from ecoc.shogun._features import Features
from ecoc.shogun._labels import MulticlassLabels
from ecoc.shogun._object import Parameter, ShogunObject, instance_of, one_of, real
from ecoc.shogun._probabilities import NO_HEURISTIC, OVA_HEURISTICS, OVO_HEURISTICS
from ecoc.shogun._seeds import SEED, first_seed


def _threshold(name: str, value: Any) -> float:
    if math.isnan(real(name, value)):
        raise ValueError(f"{name} must be a number, not NaN")
    return float(value)


class ThresholdRejectionStrategy(ShogunObject):
    """Rejects a sample if none of its confidences exceeds the threshold."""

    _parameters: ClassVar = {"threshold": Parameter(0.0, _threshold)}

    def __init__(self, threshold: float = 0.0) -> None:
        super().__init__(threshold=threshold)

    def _rejects(self, confidences: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.asarray(confidences.max(axis=1) <= self.get("threshold"))


def _heuristic_among(heuristics: dict[str, int]) -> Parameter:
    return Parameter("PROB_HEURIS_NONE", one_of(NO_HEURISTIC | heuristics))


class MulticlassStrategy(ShogunObject):
    _parameters: ClassVar = {
        "prob_heuris": _heuristic_among({}),
        "rejection_strategy": Parameter(
            None, instance_of((ThresholdRejectionStrategy, type(None)), "a rejection strategy")
        ),
    }

    def set_prob_heuris_type(self, heuristic: int | str) -> None:
        self.put("prob_heuris", heuristic)

    def get_prob_heuris_type(self) -> int:
        return (NO_HEURISTIC | OVA_HEURISTICS | OVO_HEURISTICS)[self.get("prob_heuris")]

    def set_rejection_strategy(self, rejection: ThresholdRejectionStrategy | None) -> None:
        self.put("rejection_strategy", rejection)

    def get_rejection_strategy(self) -> ThresholdRejectionStrategy | None:
        return self.get("rejection_strategy")  # type: ignore[no-any-return]

    @property
    def _heuristic(self) -> str | None:
        return None if self.get("prob_heuris") in NO_HEURISTIC else self.get("prob_heuris")

    def _rejection(self) -> ThresholdRejectionStrategy | None:
        """The one that takes effect."""
        if self.get_rejection_strategy():
            warn(f"as in Shogun, {self.get_name()} rejects nothing; only one-vs-rest does")
        return None

    def _parts(
        self, features: Features, labels: MulticlassLabels, seed: int
    ) -> tuple[Encoder, Decoder]:
        raise NotImplementedError


class MulticlassOneVsRestStrategy(MulticlassStrategy):
    """The class with the largest margin."""

    _parameters: ClassVar = {
        **MulticlassStrategy._parameters,
        "prob_heuris": _heuristic_among(OVA_HEURISTICS),
    }

    def __init__(self, option: ThresholdRejectionStrategy | int | str | None = None, /) -> None:
        """Takes a rejection strategy or a heuristic."""
        name = "rejection_strategy" if isinstance(option, ShogunObject) else "prob_heuris"
        super().__init__(**{name: option})

    def _rejection(self) -> ThresholdRejectionStrategy | None:
        return self.get_rejection_strategy()

    def _parts(
        self, features: Features, labels: MulticlassLabels, seed: int
    ) -> tuple[Encoder, Decoder]:
        return create_encoder("ovr"), create_decoder("llb")


class MulticlassOneVsOneStrategy(MulticlassStrategy):
    """The class with the most votes, and among those the widest margins."""

    _parameters: ClassVar = {
        **MulticlassStrategy._parameters,
        "prob_heuris": _heuristic_among(OVO_HEURISTICS),
    }

    def __init__(self, prob_heuris: int | str | None = None) -> None:
        super().__init__(prob_heuris=prob_heuris)

    def _parts(
        self, features: Features, labels: MulticlassLabels, seed: int
    ) -> tuple[Encoder, Decoder]:
        return create_encoder("ovo"), create_decoder("hd", break_ties=True)


def _any_encoder(name: str, value: Any) -> ECOCEncoder | Encoder:
    if not isinstance(value, ECOCEncoder | Encoder | Codebook | str):
        raise TypeError(f"{name} must be an encoder, not {type(value).__name__}")
    return value if isinstance(value, ECOCEncoder) else as_encoder(value)


def _any_decoder(name: str, value: Any) -> ECOCDecoder | Decoder:
    return value if isinstance(value, ECOCDecoder) else as_decoder(value)


class ECOCStrategy(MulticlassStrategy):
    """An encoder and a decoder: Shogun's classes, or ecoc's own objects or names."""

    _parameters: ClassVar = {
        **MulticlassStrategy._parameters,
        "encoder": Parameter(None, _any_encoder),
        "decoder": Parameter(None, _any_decoder),
        "seed": SEED,
    }

    def __init__(
        self,
        encoder: ECOCEncoder | Encoder | Codebook | str | None = None,
        decoder: ECOCDecoder | Decoder | str | None = None,
    ) -> None:
        super().__init__(encoder=encoder, decoder=decoder)

    def _parts(
        self, features: Features, labels: MulticlassLabels, seed: int
    ) -> tuple[Encoder, Decoder]:
        encoder, decoder = self.get("encoder"), self.get("decoder")
        if encoder is None or decoder is None:
            raise ValueError("an ECOCStrategy needs an encoder and a decoder")
        if isinstance(encoder, ECOCEncoder):
            if type(encoder).create_codebook is ECOCEncoder.create_codebook:
                encoder = encoder._encoder_for(features, labels, first_seed(self.get("seed"), seed))
            else:
                encoder = as_encoder(
                    np.transpose(encoder.create_codebook(labels.get_num_classes()))
                )
        return encoder, decoder._decoder() if isinstance(decoder, ECOCDecoder) else decoder
