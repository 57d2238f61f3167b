"""The candidates of a search, which share their work within a fold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ecoc._codes.decoders import as_decoder
from ecoc._codes.encoders import as_encoder
from ecoc._sklearn.classifier import ECOCClassifier
from ecoc._sklearn.fitted import Fitted
from ecoc._sklearn.labelled_rows import (
    LabelledRows,
)
from ecoc._sklearn.parameters import (
    check_weights,
    is_auto,
    machine_for,
)
from ecoc._training.machine import Machine, Trained, Trainer

Position = tuple[int, int, int]  # of an encoder, a decoder and a C


class Grid:
    """The candidates, and how to fit them all to one fold at the least cost."""

    def __init__(self, base: ECOCClassifier, encoders: Any, decoders: Any, Cs: Any) -> None:
        if base.estimator is not None and Cs is not None:
            raise ValueError("Cs belongs to the built-in learner; leave it None with estimator=")
        if Cs is None:
            Cs = (
                [base.C] if base.estimator is not None else [base.C * f for f in (0.01, 0.1, 1, 10)]
            )
        self.base = base
        self.encoders, self.decoders = _listed("encoders", encoders), _listed("decoders", decoders)
        self.Cs = sorted(_listed("Cs", Cs))
        if not all(0 < C < np.inf for C in self.Cs):
            raise ValueError(f"Cs must be positive and finite, not {Cs!r}")
        # A misspelt name is an error now, rather than a candidate that failed.
        for resolve, choices in ((as_encoder, self.encoders), (as_decoder, self.decoders)):
            for choice in choices:
                if not is_auto(choice):
                    resolve(choice)
        self.shape = (len(self.encoders), len(self.decoders), len(self.Cs))
        self.failures: dict[str, None] = {}

    def parameters(self, position: Position) -> dict[str, Any]:
        e, d, c = position
        return {"encoder": self.encoders[e], "decoder": self.decoders[d], "C": self.Cs[c]}

    def fit_all(self, rows: LabelledRows, seed: int) -> Iterator[tuple[Position, ECOCClassifier]]:
        def candidate(position: Position) -> ECOCClassifier:
            n_features = rows.table.n_features if rows.table else rows.data.n_features
            return self.base._sharing_copy(**self.parameters(position), n_features_in_=n_features)

        def machine_at(position: Position) -> Machine:
            machine = machine_for(candidate(position), rows, rows.table, rows.data.n_classes, seed)
            return replace(machine, try_narrowing=False)

        check_weights(self.base, rows)
        machines = {(e, d, c): machine_at((e, d, c)) for e, d, c in np.ndindex(self.shape)}
        trainer = Trainer(rows.data)
        fingerprint = rows.data.fingerprint()

        def as_fitted(trained: Trained) -> Fitted:
            model, estimators, n_iter = trained
            return Fitted(model, estimators, n_iter, rows.labels, seed, fingerprint, rows.table)

        if self.base.max_bytes:  # the code and the map then depend on every other setting
            for position, machine in machines.items():
                try:
                    fitted = as_fitted(machine.train(rows.data))
                except ValueError as error:
                    self.failures[str(error)] = None
                    continue
                clf = candidate(position)
                clf._adopt(fitted, machine, machine.encoder_of(fitted.model))
                yield position, clf
            return

        encoders = [machines[e, 0, 0].encoder_for(rows.data) for e in range(len(self.encoders))]
        any_code = as_decoder("hd")  # so that a decoder that refuses a code fails only itself
        for first, encoder in enumerate(encoders):
            if encoder in encoders[:first]:  # as when "auto" means another of the candidates
                continue
            twins = [e for e, other in enumerate(encoders) if other == encoder]
            again = False
            for c in range(len(self.Cs)):
                try:
                    trainer.train_columns(
                        replace(machines[first, 0, c], decoder=any_code), again=again
                    )
                except ValueError as error:
                    self.failures[f"{encoder.name}: {error}"] = None
                    continue
                again = True
                for d in range(len(self.decoders)):
                    machine = machines[first, d, c]
                    try:
                        fitted = as_fitted(trainer.decode(machine))
                    except ValueError as error:
                        decoder = "auto" if machine.decoder is None else machine.decoder.name
                        self.failures[f"{encoder.name} + {decoder}: {error}"] = None
                        continue
                    for e in twins:
                        clf = candidate((e, d, c))
                        clf._adopt(fitted, machine, encoder)
                        yield (e, d, c), clf


def _listed(name: str, choices: Any) -> list[Any]:
    is_list = isinstance(choices, Iterable) and not isinstance(choices, str)
    listed = list(choices) if is_list else [choices]
    if not listed:
        raise ValueError(f"{name} must not be empty")
    return listed
