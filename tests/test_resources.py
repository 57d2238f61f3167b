"""The memory and cores that the process may use, read from made-up /proc and /sys trees."""

import math
import mmap
import subprocess
import sys

import joblib
import pytest

from ecoc import _core
from ecoc._runtime.threads import thread_count

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's files")

MB = 10**6
NO_V1_LIMIT = 2**63 - 4096
V1 = "7:cpuset:/other\n5:cpu,cpuacct:/pod/job\n4:memory:/pod/job\n1:name=systemd:/other\n0::/\n"
V2 = "0::/pod/job\n"


def tree(root, groups, files, statm="0 0 0 0 0 0 0"):
    contents = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in {**contents, "proc/self/cgroup": groups, "proc/self/statm": statm}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")
    return str(root)


MEMORY_LIMITS = {
    "v2, own": (V2, {"pod/memory.max": 200 * MB, "pod/job/memory.max": 100 * MB}),
    "v2, parent": (V2, {"pod/memory.max": 100 * MB, "pod/job/memory.max": "max"}),
    "v2, sibling": (V2, {"pod/memory.max": 100 * MB, "pod/other/memory.max": MB}),
    "v2, container": ("0::/", {"memory.max": 100 * MB}),
    "v2, colon": ("0::/a:b c", {"a:b c/memory.max": 100 * MB}),
    "v1, own": (V1, {"memory/pod/job/memory.limit_in_bytes": 100 * MB}),
    "v1, parent": (
        V1,
        {
            "memory/pod/memory.limit_in_bytes": 100 * MB,
            "memory/pod/job/memory.limit_in_bytes": NO_V1_LIMIT,
            "memory/other/memory.limit_in_bytes": MB,
        },
    ),
    "v1, container": (V1, {"memory/memory.limit_in_bytes": 100 * MB}),
    "v1, hidden parent": (
        V1,
        {
            "memory/memory.limit_in_bytes": NO_V1_LIMIT,
            "memory/memory.stat": f"cache 1\nhierarchical_memory_limit {100 * MB}\ntotal_rss 2",
        },
    ),
}


@pytest.mark.parametrize("case", MEMORY_LIMITS)
def test_the_tightest_memory_limit_is_found(tmp_path, case):
    assert _core.spare_bytes(tree(tmp_path, *MEMORY_LIMITS[case])) == 100 * MB


@pytest.mark.parametrize("value", ["max", "", "nonsense", -1, NO_V1_LIMIT])
def test_what_is_no_limit_leaves_the_machines_memory(tmp_path, value):
    unlimited = _core.spare_bytes(str(tmp_path))
    assert 100 * MB < unlimited < math.inf
    assert _core.spare_bytes(tree(tmp_path, V2, {"pod/memory.max": value})) == unlimited


@pytest.mark.parametrize("files", [{"memory.max": 500 * MB}, {}], ids=["cgroup", "machine"])
def test_what_the_process_holds_is_not_spare_unless_files_back_it(tmp_path, files):
    empty = _core.spare_bytes(tree(tmp_path, V2, files))
    holding = _core.spare_bytes(tree(tmp_path, V2, files, statm="9000 3000 1000 5 0 4000 0"))
    assert empty - holding == 2000 * mmap.PAGESIZE


def v1_quota(folder, quota):
    return {f"cpu/{folder}/cpu.cfs_quota_us": quota, f"cpu/{folder}/cpu.cfs_period_us": 1000}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (V2, {"pod/cpu.max": "max 1000", "pod/job/cpu.max": "1500 1000"}, 1.5),
        (V2, {"pod/cpu.max": "2000 1000", "pod/job/cpu.max": "4000 500"}, 2),
        (V2, {"pod/job/cpu.max": "max 1000"}, math.inf),
        (V1, v1_quota("pod", 3000) | v1_quota("pod/job", -1) | v1_quota("other", 1), 3),
        (V1, v1_quota(".", 500), 0.5),
        (V1, v1_quota("pod/job", -1), math.inf),
    ],
)
def test_the_tightest_quota_of_cores_is_found(tmp_path, groups, files, cores):
    assert _core.cgroup_cores(tree(tmp_path, groups, files)) == cores


@pytest.mark.parametrize(("quota", "threads"), [(0.5, 1), (2.5, 3), (99, 16), (math.inf, 16)])
def test_every_core_means_the_quota(monkeypatch, quota, threads):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr(_core, "cgroup_cores", lambda: quota)
    assert thread_count(-1) == threads


@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", 0), ("RLIMIT_DATA", 5)])
def test_a_job_that_fits_the_limit_but_not_what_is_left_of_it_is_refused(limit, field):
    script = f"""
import mmap, pickle, resource, numpy, ecoc
clf, X = ecoc.ECOCClassifier(kernel="rbf"), numpy.random.default_rng(0).random((3000, 2))
ballast = mmap.mmap(-1, 10**9, mmap.MAP_PRIVATE)
in_use = int(open("/proc/self/statm").read().split()[{field}]) * mmap.PAGESIZE
resource.setrlimit(resource.{limit}, (in_use + 10**8,) * 2)
try:
    clf.set_params(n_components=3000).fit(X, numpy.arange(3000) % 3)
except ValueError as error:
    print(isinstance(pickle.loads(pickle.dumps(error)), MemoryError), error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.startswith("True a kernel map")
    assert 0.05 <= float(printed.split("there are ")[1].split()[0]) <= 0.1
