"""Shogun's process-wide random stream, which seeds whatever has no seed of its own."""

from __future__ import annotations

import random

from ecoc.shogun._object import Parameter, whole_number

SEED = Parameter(None, whole_number(0))

_stream = random.Random()


def Math_init_random(seed: int) -> None:
    """Seeds the random stream that serves every object without a seed of its own."""
    _stream.seed(SEED.check("seed", seed))


class Math:
    """Holds `init_random`, which is `Math_init_random` by another name."""

    init_random = staticmethod(Math_init_random)


def first_seed(*seeds: int | None) -> int:
    """The first of `seeds` that is set, or else the stream's next."""
    chosen = next((seed for seed in seeds if seed is not None), None)
    return _stream.getrandbits(31) if chosen is None else chosen
