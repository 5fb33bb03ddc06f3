import os
import threading

import pytest
import torch

from sigtorch.threads import parallel_map, thread_count, usable_cores, using_threads, workers

V1 = "sys/fs/cgroup/cpu,cpuacct/"


@pytest.mark.parametrize(
    ("group", "files", "cores"),
    [
        ("", {}, 64),
        ("0::/", {"sys/fs/cgroup/cpu.max": "max 100000\n"}, 64),
        ("0::/", {"sys/fs/cgroup/cpu.max": "400000 100000\n"}, 4),
        ("0::/", {"sys/fs/cgroup/cpu.max": "50000 100000\n"}, 1),
        ("0::/a/b", {"sys/fs/cgroup/a/cpu.max": "300000 100000", "sys/fs/cgroup/a/b/cpu.max": "800000 100000"}, 3),
        ("3:cpu,cpuacct:/docker/x", {V1 + "cpu.cfs_quota_us": "200000\n", V1 + "cpu.cfs_period_us": "100000\n"}, 2),
        ("3:cpu,cpuacct:/", {V1 + "cpu.cfs_quota_us": "-1\n", V1 + "cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_a_containers_limit_and_the_affinity_are_respected(tmp_path, monkeypatch, group, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    for name, text in (files | {"proc/self/cgroup": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


def test_items_run_side_by_side_each_on_one_thread():
    before, meeting = (torch.get_num_threads(), thread_count()), threading.Barrier(3, timeout=60)

    def work(item):
        meeting.wait()
        nested = parallel_map(lambda _: threading.get_ident(), range(2))
        return item, torch.get_num_threads(), torch.is_grad_enabled(), set(nested) == {threading.get_ident()}

    with using_threads(3), torch.no_grad():
        assert parallel_map(work, range(6)) == [(item, 1, False, True) for item in range(6)]
    assert (torch.get_num_threads(), thread_count()) == before


def test_a_map_looks_only_a_little_ahead_and_stops_at_an_error():
    items = iter(range(1000))
    with pytest.raises(ZeroDivisionError), using_threads(2), workers() as pool:
        list(pool.map(lambda item: 1 / (item - 3), items))
    assert next(items) < 10
