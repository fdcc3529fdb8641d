"""The library inside a process that forks, is interrupted, has threads or has few cores."""

import os
import platform
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest

import omicsieve as osv
from machine import LEVELS, NO_AVX, environment_for, needs_qemu
from omicsieve import runtime

pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux process controls")

PRELUDE = """
import os, numpy as np, omicsieve as osv
rng = np.random.default_rng(0)
X = rng.standard_normal((100, 60))
y = X[:, :15].sum(axis=1) + rng.standard_normal(100)
def fit():
    hits = osv.scan(y, [osv.Layer(X)] * 2).table["p"].tolist()
    return osv.select(X, y).table["statistic"].tolist(), hits
"""


def python(code, *launcher, env=None):
    command = [*launcher, sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("level", LEVELS)
def test_the_loader_picks_the_best_build(level):
    code = "from omicsieve import runtime; print(runtime.instruction_set())"
    assert python(code, env=environment_for(level)) == level


@pytest.mark.skipif(len(LEVELS) < 2, reason="needs a portable build")
def test_the_best_build_is_found_where_the_loader_does_not_look_for_it():
    code = """
import platform
platform.libc_ver = lambda: ("glibc", "2.28")
from omicsieve import runtime
print(runtime.instruction_set())
"""
    assert python(code, env=environment_for("baseline")) == LEVELS[-1]


@needs_qemu
def test_the_command_starts_on_a_cpu_without_avx():
    code = "from omicsieve.cli import app; app(['--version'])"
    assert "baseline" in python(code, *NO_AVX)


@on_linux
def test_a_forked_child_can_fit_again():
    code = """
before = fit()
if (child := os.fork()) == 0:
    import signal
    signal.alarm(60)
    os._exit(fit() != before)
print(os.waitpid(child, 0)[1])
"""
    assert python(PRELUDE + code) == "0"


@on_linux
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "call",
    [
        "osv.select(X, y, draws=10_000, copies=500, n_jobs=n_jobs)",
        "osv.scan(y, [osv.Layer(rng.standard_normal((100, 3000)))] * 3, n_jobs=n_jobs)",
    ],
    ids=["select", "scan"],
)
def test_ctrl_c_ends_a_long_call_and_the_library_still_works(call, n_jobs):
    # Either call would run for many minutes.
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
before, n_jobs = fit(), {n_jobs}
try:
    print("starting", flush=True)
    {call}
except KeyboardInterrupt:
    print("interrupted", fit() == before)
"""
    command = [sys.executable, "-c", PRELUDE + code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "starting\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "interrupted True\n"
        finally:
            child.kill()


def test_an_error_in_a_progress_callback_reaches_the_caller():
    def refuse(*_):
        raise LookupError("from the callback")

    study = osv.simulate.paper_design(60, 4)
    with osv.progress(refuse), pytest.raises(LookupError, match="from the callback"):
        osv.select(study.X, study.y)


def test_a_signal_handler_can_read_the_kernel_test_that_it_interrupts():
    code = """
    import signal, numpy as np, omicsieve as osv
    rng, seen = np.random.default_rng(0), []
    test = osv.kernel_test(rng.normal(size=2000), list(rng.normal(size=(2, 2000, 300))))
    signal.signal(signal.SIGALRM, lambda *_: seen.append(test.kernels))
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    own = test.kernels
    while not seen:
        pass
    print(seen == [own])
    """
    assert python(code) == "True"


def test_python_threads_can_call_at_once():
    def analyse(seed):
        study = osv.simulate.paper_design(80, 5, rng=seed)
        pairs = osv.scan(study.y, [osv.Layer(study.X)] * 2)
        return osv.select(study.X, study.y, study.network).table, pairs.table

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(analyse, range(4)))
    for seed, tables in enumerate(together):
        for table, alone in zip(tables, analyse(seed), strict=True):
            pd.testing.assert_frame_equal(table, alone, check_exact=True)


THREADS_SEEN = """
tasks = lambda: set(map(int, os.listdir("/proc/self/task")))
def helpers(n_jobs):
    idle, seen = tasks(), {}
    def look(*_):
        for task in tasks() - idle:
            try:
                seen[task] = len(os.sched_getaffinity(task))
            except ProcessLookupError:
                pass
    with osv.progress(look):
        osv.select(X, y, draws=100, n_jobs=n_jobs)
    return list(seen.values())
osv.select(X, y, n_jobs=1)
"""
needs_two_cores = pytest.mark.skipif(runtime.available_threads() < 2, reason="needs two cores")


@on_linux
@needs_two_cores
def test_thread_limits_are_obeyed():
    code = """
print(osv.runtime.available_threads(), any(helpers(None)), any(helpers(2)))
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(any(helpers(2)))
"""
    printed = python(PRELUDE + THREADS_SEEN + code, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert printed.split() == ["1", "False", "True", "False"]


@on_linux
@needs_two_cores
def test_threads_spread_although_openmp_has_pinned_the_caller_and_dask_has_set_its_limit():
    code = """
import os, omicsieve
cores = len(os.sched_getaffinity(0))
os.environ["OMP_NUM_THREADS"] = "1"
import sklearn
assert len(os.sched_getaffinity(0)) == 1, "scikit-learn's OpenMP should have pinned this thread"
"""
    code += PRELUDE + THREADS_SEEN + "print(max(helpers(None)) == cores)"
    assert python(code, env=os.environ | {"OMP_PROC_BIND": "true"}) == "True"


@on_linux
def test_a_job_past_the_address_space_limit_is_refused():
    code = """
import resource, numpy as np, omicsieve as osv
osv.gram_matrix(np.arange(9.0))
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 10**9,) * 2)
try:
    osv.gram_matrix(np.arange(12_000.0), n_jobs=1)
except ValueError as error:
    print(error)
"""
    assert "this process may use 1.0 GB" in python(code)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="looks into glibc's malloc")
def test_loading_leaves_the_hosts_malloc_alone():
    # A block that glibc has mapped by itself, as it does large ones, starts 16 bytes into a page.
    code = """
import ctypes, omicsieve._native
malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
print({malloc(size << 20) % 4096 for size in (10, 20)})
"""
    assert python(code) == "{16}"


@on_linux
@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "50000 100000", "job/memory.max": "1000000000"}),
        (
            "3:cpu,cpuacct:/job\n2:memory:/job",
            {
                "cpu/job/cpu.cfs_quota_us": "100000",
                "cpu/job/cpu.cfs_period_us": "100000",
                "memory/job/memory.limit_in_bytes": "1000000000",
            },
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_a_control_groups_quota_is_obeyed(group, files, tmp_path):
    # A private mount namespace shows the child these files in place of the real ones.
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    if subprocess.run([*private, "mount -t tmpfs none /sys/fs/cgroup"]).returncode:
        pytest.skip("needs mount namespaces")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "membership").write_text(group)
    script = 'mount -B "$0" /sys/fs/cgroup && mount -B "$0/membership" /proc/$$/cgroup && exec "$@"'
    code = "from omicsieve.runtime import *; print(available_threads(), available_memory())"
    assert python(code, *private, script, tmp_path) == "1 1000000000"


def test_a_joblib_worker_takes_only_its_share():
    def threads():
        from omicsieve import runtime

        return runtime.available_threads()

    shares = joblib.Parallel(n_jobs=2)(joblib.delayed(threads)() for _ in range(2))
    limit = int(os.environ.get("OMP_NUM_THREADS", max(joblib.cpu_count() // 2, 1)))
    assert np.all(np.array(shares) <= limit)


def test_a_scans_report_does_without_scipy(tmp_path):
    code = f"""
import sys
osv.report.write_report(osv.scan(y, [X[:, :5]]), {str(tmp_path / "report.html")!r})
print("scipy" in sys.modules)
"""
    assert python(PRELUDE + code) == "False"


def test_imports_stay_light():
    code = """
import sys
fit(), osv.select(X, y, [(0, 1), (1, 2), (2, 3)])
print(sorted({"dask", "matplotlib", "scipy.stats", "sklearn"} & set(sys.modules)))
"""
    assert python(PRELUDE + code) == "[]"
    assert python("import sys, omicsieve.cli; print('numpy' in sys.modules)") == "False"
