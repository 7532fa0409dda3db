import os
import sys

import pytest

from orebox import InputError
from orebox.io.atomic import replacing


def write(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "private.csv").touch(0o600)
    write(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    write(path := tmp_path / "signed.csv", "old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # An administrator may write anything.
    with pytest.raises(InputError, match="read-only"):
        write(path, "new")
    assert path.read_text() == "old"


def test_names_are_limited_only_by_the_disk(tmp_path):
    write(path := tmp_path / f"{'a' * 250}.csv", "new")
    with pytest.raises(InputError, match="Cannot write"):
        write(tmp_path / f"{'a' * 300}.csv", "new")
    assert list(tmp_path.iterdir()) == [path]
