import errno
import signal
import subprocess
import sys

import pytest

from sigtorch.storage import replacing, write_whole

KILLED_SAVE = """
import os, pathlib, signal, sys
from sigtorch.storage import replacing
with replacing(pathlib.Path(sys.argv[1]), private=True) as temporary:
    temporary.write_text("a writer")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_next_save_deletes_what_a_killed_one_left(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, tmp_path / "bank.sig"]).returncode == -signal.SIGKILL
    (left,) = tmp_path.iterdir()
    assert left.stat().st_mode & 0o077 == 0
    (tmp_path / f".{'0' * 32}.partial").write_text("left by 0.1.0")
    (tmp_path / ".download.partial").write_text("a user's own")
    with replacing(tmp_path / "other.sig") as under_way:
        under_way.write_text("whole")
        write_whole(tmp_path / "bank.sig", "no writer", private=True)
    assert {path.name for path in tmp_path.iterdir()} == {"bank.sig", "other.sig", ".download.partial"}


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path):
    write_whole(tmp_path / "results.csv", "old")
    with pytest.raises(OSError, match=r"No space left on device: .*results\.csv"), replacing(tmp_path / "results.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
