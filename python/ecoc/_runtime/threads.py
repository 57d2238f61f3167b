from __future__ import annotations

import math
import os
import sys
from numbers import Integral

from ecoc import _core


def _allowed_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _available_cores() -> int:
    """The cores that this process may use, or a joblib worker's share of them."""
    joblib = sys.modules.get("joblib")  # not imported, since predicting needs NumPy alone
    allowed = int(joblib.cpu_count()) if joblib else _allowed_cores()
    # joblib sees a quota only on the control group at the top of the tree.
    cores = math.ceil(min(allowed, _core.cgroup_cores()))
    # joblib sets this in worker processes. Worker threads can be told only by their nesting.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdecimal():
        return min(cores, int(share))
    is_nested = joblib and joblib.parallel.get_active_backend()[0].nesting_level
    return 1 if is_nested else cores


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None is one, -1 is every core, -2 all but one, and so on."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for every core")
    return int(n_jobs) if n_jobs > 0 else max(1, _available_cores() + 1 + int(n_jobs))
