import os

import pytest
from hypothesis import settings

from ecoc import datasets, instruction_set

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    """A run that is meant for the portable kernels must not pass on others."""
    if os.environ.get("ECOC_SIMD") == "portable":
        assert instruction_set() == "portable"


def read_only(split):
    for array in split:
        array.flags.writeable = False
    return split


@pytest.fixture(scope="session")
def optdigits():
    return read_only(datasets.load_optdigits())


@pytest.fixture(scope="session")
def letter():
    return read_only(datasets.load_letter())
