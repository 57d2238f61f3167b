import os

import pytest
from hypothesis import settings

from ecoc import datasets, instruction_set

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    """A run that is meant for lower kernels must not pass on higher ones."""
    allowed = {"portable": ["portable"], "avx2": ["portable", "avx2", "neon"]}
    assert instruction_set() in allowed.get(os.environ.get("ECOC_SIMD"), [instruction_set()])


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


@pytest.fixture(scope="module")
def client():
    """A real Dask cluster, whose workers are processes on this machine."""
    distributed = pytest.importorskip("distributed")
    with (
        # Or the cluster gives up on a killed worker that a busy machine is slow to restart.
        pytest.importorskip("dask").config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as local,
        distributed.Client(local) as connected,
    ):
        yield connected
