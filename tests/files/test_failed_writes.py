import errno
import os

import pytest

import pg_env
from pg_env.cli import main
from pg_env.support.files import write_unsynced


def test_a_full_disk_names_the_file_and_leaves_the_old_one_whole(tmp_path, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    pg_env.Game(seed=0).save(record := tmp_path / "game.json")
    before = record.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*game\.json"):
        pg_env.Game(seed=1).save(record)
    assert record.read_bytes() == before
    assert main(["replay", str(record), "--no-analyse"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "game.html" in line and [*tmp_path.iterdir()] == [record]


def test_a_file_that_is_written_unsynced_is_whole_or_absent(tmp_path):
    write_unsynced(tmp_path / "game.json", b"whole")
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match="folder'"):
        write_unsynced(tmp_path / "folder", b"lost")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "game.json"]
    assert (tmp_path / "game.json").read_bytes() == b"whole"
