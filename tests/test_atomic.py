import errno
import os
import stat
from pathlib import Path

import pytest

import ecoc
from ecoc._runtime.files import atomic_write, remove_unfinished

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, content, error=None):
    with atomic_write(path) as file:
        file.write(content)
        if error:
            raise error


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    write(path, b"old")
    with pytest.raises(KeyboardInterrupt):
        write(path, b"new", KeyboardInterrupt)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_errors_name_the_target(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.+model"):
        write(tmp_path / "missing" / "model", b"")
    with pytest.raises(OSError, match=tmp_path.name):
        write(tmp_path, b"")
    with pytest.raises(OSError, match="model"):
        write(tmp_path / "model", b"", OSError(errno.ENOSPC, "no room"))


@posix_only
def test_permissions_are_ordinary_or_kept(tmp_path):
    path, plain = tmp_path / "model", tmp_path / "plain"
    plain.touch()
    write(path, b"old")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    write(path, b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@posix_only
def test_links_and_pipes_stay_what_they_are(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("model")
    write(link, b"linked")
    assert link.is_symlink()
    assert (tmp_path / "model").read_bytes() == b"linked"

    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe, b"piped")
        assert reader.read() == b"piped"
    assert pipe.is_fifo()


@posix_only
def test_redirected_standard_output_is_written_through(capfd):
    write("/dev/stdout", b"shown")
    assert capfd.readouterr().out == "shown"


@posix_only
def test_a_model_is_saved_the_same_way(tmp_path, capfdbinary):
    predictor = ecoc.load(Path(__file__).parent / "golden" / "v1_votes.ecoc")
    (tmp_path / "inner").mkdir()
    (tmp_path / "first").symlink_to("inner/second")
    (tmp_path / "inner" / "second").symlink_to("../model")
    predictor.save(tmp_path / "first")
    assert (tmp_path / "first").is_symlink()
    predictor.save("/dev/stdout")
    assert capfdbinary.readouterr().out == (tmp_path / "model").read_bytes()


@posix_only
def test_a_loop_of_links_and_a_missing_folder_are_errors(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for path in (tmp_path / "loop", f"{tmp_path}/folder/"):
        with pytest.raises(OSError, match=tmp_path.name):
            write(path, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


def test_a_read_only_file_is_replaced_and_stays_so(tmp_path):
    (path := tmp_path / "model").touch(0o400)
    mode = path.stat().st_mode
    write(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode) == (b"new", mode)
    assert list(tmp_path.iterdir()) == [path]


def test_the_null_device_is_written_through():
    write(os.devnull, b"lost")
    assert Path(os.devnull).read_bytes() == b""


def test_a_process_that_is_ending_can_remove_what_is_unfinished(tmp_path):
    writing = atomic_write(tmp_path / "model")
    writing.__enter__()
    assert len(list(tmp_path.iterdir())) == 1
    remove_unfinished()
    assert not list(tmp_path.iterdir())
