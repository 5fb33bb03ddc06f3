import os
import shutil
import signal
import stat
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from sigtorch.cli import main
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import FileSource
from sigtorch.errors import SigtorchError
from sigtorch.extraction import keys, tables
from sigtorch.extraction.store import Store, key_of
from sigtorch.extraction.streaming import extract
from sigtorch.extraction.upkeep import contents
from sigtorch.extraction.work import Options, Request
from sigtorch.features.grid import GridFeatures
from sigtorch.imaging.ink import Cleaning
from tests.scans import CPU


@dataclass
class Outcome:
    rows: list
    decoded: int
    computed: int


@pytest.fixture
def folder(scans, tmp_path):
    return shutil.copytree(scans / "001", tmp_path / "001")


@pytest.fixture
def run(folder, tmp_path, monkeypatch):
    """Extract the folder's 16 scans, and count the work that it took."""
    decoded, computed = [], []
    decode, compute = FileSource.decode, GridFeatures.__call__
    monkeypatch.setattr(FileSource, "decode", lambda source: decoded.append(1) or decode(source))
    monkeypatch.setattr(GridFeatures, "__call__", lambda self, b: computed.append(len(b)) or compute(self, b))
    monkeypatch.setattr(tables, "READ_BYTES_A_SECOND", float("inf"))

    def run(cache=tmp_path / "cache", width=384, **options):
        decoded.clear(), computed.clear()
        requests = [Request("grid", GridFeatures(width=width))]
        found = extract(load_dataset(folder).samples, requests, Options(backend=CPU, cache=cache), **options)
        return Outcome(found.tables["grid"].tolist(), len(decoded), sum(computed))

    return run


def fill(cache, name, size=1000, limit_gb=1):
    with Store(cache, limit_gb) as store:
        store.shelf("ink", name).add(key_of(b"key"), bytes(size))


def holds(cache, name):
    with Store(cache) as store:
        return bool(store.shelf("ink", name).read([key_of(b"key")]))


def test_a_file_is_decoded_once_whatever_the_features(run):
    first = run()
    assert (first.decoded, first.computed) == (16, 16)
    assert run() == Outcome(first.rows, 0, 0)
    assert run(width=200) == Outcome(run(cache=None, width=200).rows, 0, 16)


def test_a_changed_file_cleaning_or_code_is_read_again(run, folder, scans, monkeypatch):
    run()
    changed = folder / "genuine/00.png"
    times = changed.stat()
    shutil.copy(scans / "002/genuine/00.png", changed)
    os.utime(changed, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run() == Outcome(run(cache=None).rows, 1, 1)
    assert run(cleaning=Cleaning(despeckle=False)).decoded == 16
    monkeypatch.setattr(keys, "_engine", lambda stages: "other code")
    assert (run().decoded, run().decoded) == (16, 0)


def test_a_file_that_changes_while_it_is_read_is_not_stored(run, folder, scans, monkeypatch):
    victim, decode, honest = folder / "genuine/00.png", FileSource.decode, run(cache=None)
    with monkeypatch.context() as patch:
        swap = lambda: shutil.copy(scans / "002/genuine/00.png", victim)  # noqa: E731
        patch.setattr(FileSource, "decode", lambda source: (source.path == victim and swap(), decode(source))[1])
        run()
    shutil.copy(scans / "001/genuine/00.png", victim)
    assert run() == Outcome(honest.rows, 1, 1)


def test_features_that_are_quicker_to_compute_than_to_read_are_not_kept(run, monkeypatch):
    monkeypatch.setattr(tables, "READ_BYTES_A_SECOND", 1)
    first = run()
    assert run() == Outcome(first.rows, 0, 16)


@pytest.mark.parametrize("place", [0, 17, 23, 30, 42, 46, -1])  # the magic, the count, a key, a size, a sum, content
@pytest.mark.parametrize("cut", [False, True])
def test_damage_is_never_served_and_heals(run, tmp_path, place, cut):
    first = run()
    for file in contents(tmp_path / "cache"):
        content = bytearray(file.path.read_bytes())
        content[place] ^= 1
        file.path.write_bytes(content[:place] if cut else content)
    healing = run()
    assert healing.rows == first.rows
    assert healing.decoded
    assert run() == Outcome(first.rows, 0, 0)


def test_an_unwritable_store_is_no_obstacle(run, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert run(cache=tmp_path / "file") == run(cache=None)
    assert caplog.text.count("cannot write") == 1


def test_the_store_is_its_owners_alone(run, tmp_path):
    run()
    paths = [tmp_path / "cache", *(tmp_path / "cache").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}


def test_jobs_that_write_at_once_share_what_they_stored(run):
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda width: run(width=width), (100, 200, 300)))
    assert [run(width=width) for width in (100, 200, 300)] == [Outcome(outcome.rows, 0, 0) for outcome in outcomes]


KILLED_JOB = """
import os, pathlib, signal, sys
from sigtorch.extraction import store
store.SAVE_SECONDS = 0
with store.Store(pathlib.Path(sys.argv[1])) as opened:
    opened.shelf("ink", "saved").add(store.key_of(b"key"), b"whole")
    os.replace = lambda *paths: os.kill(os.getpid(), signal.SIGKILL)
    opened.shelf("ink", "cut off").add(store.key_of(b"key"), b"unfinished")
"""


def test_what_a_killed_job_saved_serves_the_next(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_JOB, tmp_path]).returncode == -signal.SIGKILL
    assert (holds(tmp_path, "saved"), holds(tmp_path, "cut off")) == (True, False)
    (unfinished,) = (file.path for file in contents(tmp_path) if file.kind == "unfinished")
    os.utime(unfinished, (0, 0))
    fill(tmp_path, "later")
    assert not unfinished.exists()


def test_the_least_recently_used_goes_first(tmp_path):
    for name in "abc":
        fill(tmp_path, name)
    for age, file in enumerate(sorted(contents(tmp_path), key=lambda file: file.path.name.split("-")[2])):
        os.utime(file.path, (age, age))
    assert holds(tmp_path, "a")
    fill(tmp_path, "d", limit_gb=3500e-9)
    assert [holds(tmp_path, name) for name in "abcd"] == [True, False, True, True]


def test_a_run_larger_than_the_limit_keeps_what_fits(folder, tmp_path, run, caplog):
    extract(load_dataset(folder).samples, [], Options(backend=CPU, cache=tmp_path / "cache", cache_limit_gb=60e-6))
    assert sum(file.size for file in contents(tmp_path / "cache")) <= 60_000
    assert "cache_limit_gb" in caplog.text
    assert 0 < run().decoded < 16


@pytest.mark.parametrize("limit", [0, -1, "big", None, True, float("nan")])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(SigtorchError, match="cache_limit_gb"):
        Options(backend=CPU, cache_limit_gb=limit)


def test_clearing_and_eviction_delete_only_what_is_ours(tmp_path, capsys):
    fill(tmp_path, "a", 2_000_000)
    (pack,) = contents(tmp_path)
    old = tmp_path / "ab" / ("ab" * 20)
    old.parent.mkdir()
    old.write_bytes(zlib.crc32(b"row", zlib.crc32(old.name.encode())).to_bytes(4) + b"row")
    theirs = {tmp_path / "notes.txt", old.with_name("ab" + "c" * 38), pack.path.with_name("mine.pack")}
    theirs.add(pack.path.with_name(f"ink-{'0' * 32}-{'0' * 24}-{'0' * 8}.pack"))
    for path in theirs:
        path.write_text("a user's own")
    assert main(["cache", "--dir", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert "Ink: 2.0 MB in 1 file" in shown
    assert "0.1.0: 0.0 MB in 1 file" in shown
    fill(tmp_path, "b", limit_gb=2000e-9)
    assert not pack.path.exists()
    assert main(["cache", "--clear", "--dir", str(tmp_path)]) == 0
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == theirs


OTHER_JOB = """
import pathlib, sys
from sigtorch.data.load import load_dataset
from sigtorch.extraction import streaming, tables, work
from sigtorch.features.grid import GridFeatures
from sigtorch.kernels.backend import Backend
tables.READ_BYTES_A_SECOND = float("inf")
options = work.Options(backend=Backend.choose("cpu"), cache=pathlib.Path(sys.argv[2]))
streaming.extract(load_dataset(sys.argv[1]).samples, [work.Request("any name", GridFeatures())], options)
"""


def test_a_job_in_another_process_on_another_copy_of_the_files_does_this_ones_work(run, scans, tmp_path):
    subprocess.run([sys.executable, "-c", OTHER_JOB, scans / "001", tmp_path / "cache"], check=True)
    assert run() == Outcome(run(cache=None).rows, 0, 0)
