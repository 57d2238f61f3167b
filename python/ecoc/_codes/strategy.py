from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ecoc._codes.codebook import Codebook
from ecoc._codes.decoders import Decoder, as_decoder
from ecoc._codes.encoders import Encoder, as_encoder
from ecoc._runtime.rows import Features


@dataclass(frozen=True, init=False)
class ECOCStrategy:
    """An encoder and a decoder, for those who train the binary learners themselves.

    Parameters
    ----------
    encoder : name, Encoder, Codebook or matrix
        What makes the code, or the code itself.
    decoder : name or Decoder
        What turns the learners' margins into classes.

    Attributes
    ----------
    encoder, decoder : Encoder, Decoder
        The same two, as objects.
    """

    encoder: Encoder
    decoder: Decoder

    def __init__(
        self, encoder: str | Encoder | Codebook | ArrayLike, decoder: str | Decoder
    ) -> None:
        object.__setattr__(self, "encoder", as_encoder(encoder))
        object.__setattr__(self, "decoder", as_decoder(decoder))

    def create_codebook(
        self, n_classes: int, X: Features | None = None, y: ArrayLike | None = None
    ) -> Codebook:
        """Makes the encoder's code. `X` and `y` are only for encoders that need data."""
        return Codebook(self.encoder.create_codebook(n_classes, X, y))

    def scores(self, outputs: ArrayLike, codebook: Codebook) -> NDArray[Any]:
        """Each row's score for every class, of shape (n_rows, n_classes).

        `outputs` holds the learners' margins, of shape (n_rows, n_columns).
        """
        return self.decoder.scores(outputs, codebook)

    def decode(self, outputs: ArrayLike, codebook: Codebook) -> NDArray[Any]:
        """Each row's best class index, given the learners' margins. Ties go to the lowest index."""
        return self.decoder.decode(outputs, codebook)

    def __reduce__(self) -> tuple[type[ECOCStrategy], tuple[Encoder, Decoder]]:
        return type(self), (self.encoder, self.decoder)


ECOCStrategy.__module__ = "ecoc"  # pickles use the public name
