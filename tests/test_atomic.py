import os
import stat

import pytest

from ecoc._runtime.atomic import atomic_write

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
    with pytest.raises(FileNotFoundError, match=r"missing.model"):
        write(tmp_path / "missing" / "model", b"")
    with pytest.raises(OSError, match=tmp_path.name):
        write(tmp_path, b"")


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
