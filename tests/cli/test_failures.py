"""Whatever goes wrong is one line and a status, and no file is harmed."""

import errno
import os
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import ecoc
from data_files import ECOC, NAMES, as_text, blobs, folder, save

ROWS = blobs()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, links or pipes")


@pytest.fixture(autouse=True)
def _trained(cli):
    cli(f"train {save('a.csv', [NAMES, *ROWS])} -o m")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit", "No such command"),
        ("train a.csv", "Missing option"),
        ("train absent.csv -o m", "absent.csv: No such file"),
        ("train a.csv -o absent/m", "no such folder"),
        ("train a.csv -o .", "folder"),
        ("train a.csv -o m --label kin", "but there is 'kind'"),
        ("train a.csv -o m --label 2 --ignore kind", "pass --label"),
        ("train a.csv -o m --encoder best", "random_dense"),
        ("train a.csv -o m --encoder ovo:3", "NAME:OPTION=VALUE"),
        ("train a.csv -o m --class-weight dog=2", "'dog'"),
        ("train a.csv -o m --gamma 2", "--kernel rbf"),
        ("train a.csv -o m --encoding base64", "not a text encoding"),
        ("train a.csv -o a.csv", "also an input"),
        ("predict m a.csv -o ./m", "also an input"),
        ("export m -o m --format c", "also an input"),
        ("compare a.csv -o p.png --plot p.png", "two outputs"),
        ("compare a.csv --cv 3 --split 0.5", "only one"),
        ("predict a.csv m", "a.csv: "),
        ("predict m a.csv --probabilities", "--probability"),
        ("predict m a.csv --top-k 4", "3 classes"),
        ("export m -o m.txt", "--format"),
        ("codebook forest -k 4", "depends on data"),
    ],
)
def test_mistakes(cli, line, message):
    before = folder()
    assert message in cli.error(line)
    assert folder() == before


@posix_only
def test_a_link_to_an_input_is_that_input(cli):
    os.symlink("a.csv", "link.csv")
    assert "also an input" in cli.error("predict m a.csv -o link.csv")


def test_a_late_fault_leaves_the_old_output(cli):
    save("b.csv", [*ROWS * 10, ["1", "x", "2", "ant"]])
    save("out.csv", "old")
    before = folder()
    assert "row 301" in cli.error("predict m b.csv -o out.csv")
    assert folder() == before


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (KeyboardInterrupt(), "interrupted"),
        (MemoryError(), "out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "out.csv: No space left on device"),
        (RuntimeError("two\nlines"), "RuntimeError: two lines"),
    ],
)
def test_accidents(cli, monkeypatch, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(ecoc.Predictor, "predict_indices", fail)
    before = folder()
    assert cli.error("predict m a.csv -o out.csv") == f"ecoc: error: {message}"
    assert folder() == before


@posix_only
def test_ctrl_c_ends_a_real_process_in_one_line():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*ECOC, "predict", "m"], **pipes) as process:
        # More than a pipe holds, so it is reading by now, and will wait for the rest.
        process.stdin.write(as_text(ROWS * 400).encode())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()  # a terminal's Ctrl-C ends the writer too
        assert process.wait(60) == 130
        assert len(process.stderr.readlines()) == 1


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        yield pipe


@posix_only
@pytest.mark.parametrize("line", ["predict m a.csv", "evaluate m a.csv", "--help"])
def test_a_closed_pipe_ends_a_command_quietly(closed_pipe, line):
    done = subprocess.run([*ECOC, *line.split()], stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only
def test_a_warning_may_meet_the_closed_pipe_first(closed_pipe):
    command = [*ECOC, "predict", "m", save("gap.csv", [NAMES, ["8", "", "0", "ant"]])]
    assert subprocess.run(command, stdout=closed_pipe, stderr=closed_pipe).returncode == 141


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*ECOC, "predict", "m", "a.csv"], stdout=full, stderr=subprocess.PIPE)
    said = f"ecoc: error: No space left on device{os.linesep}".encode()
    assert (done.returncode, done.stderr) == (1, said)


def test_help_and_predict_import_little():
    script = """
import sys
from ecoc.cli import main
assert main(["--help"]) == 0 and not {"numpy", "pyarrow", "sklearn"} & sys.modules.keys()
assert main(["predict", "m", "a.csv", "--scores"]) == 0
assert not {"sklearn", "scipy", "pandas", "matplotlib", "rich"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


class TestInputsThatBrokeOtherLibraries:
    def test_random_codes_for_three_classes(self, cli):
        for seed in range(10):
            rows = cli(f"codebook random_dense -k 3 --seed {seed} --format csv").split()
            assert len(set(rows)) == 3
            columns = list(zip(*(map(int, row.split(",")) for row in rows), strict=True))
            splits = {tuple(entry * column[0] for entry in column) for column in columns}
            assert sorted(splits) == [(1, -1, -1), (1, -1, 1), (1, 1, -1)]
            assert len(columns) == 3

    @pytest.mark.parametrize(
        ("size", "possible"),
        [("-k 10 --n-columns 3", "4 to 511"), ("-k 3 --n-columns 100", "2 to 3")],
    )
    def test_impossible_code_lengths(self, cli, size, possible):
        assert possible in cli.error(f"codebook random_dense {size}")

    def test_few_rows_and_few_classes(self, cli):
        cli.model(save("b.csv", [["0", "-9", "9", "lone"], *ROWS]), "--no-header")
        assert cli.labels("trained.ecoc b.csv")[0] == "lone"
        assert "code length 1;" in cli(f"train {save('b.csv', blobs('ab'))} -o m")
        assert "only one class" in cli.error(f"train {save('b.csv', blobs('a'))} -o m")

    @pytest.mark.parametrize("value", ["-inf", "1e80"])
    def test_a_test_row_that_is_not_finite_in_float32(self, cli, value):
        save("b.csv", [NAMES, *ROWS * 5, [], [value, "1", "2", "ant"]])
        assert "row 153" in cli.error("predict m b.csv")
        assert "row 153" in cli.error("evaluate m b.csv")

    def test_tiny_features(self, cli):
        rows = [["1e-200" if i == 7 else "0"] * 2 + ["ab"[i % 2]] for i in range(30)]
        assert "50.00%" in cli(f"train {save('b.csv', rows)} -o m --loss logistic")

    def test_huge_features(self, cli):
        save("b.csv", [[*(f"{x}e80" for x in row[:-1]), row[-1]] for row in ROWS])
        assert "scale" in cli.error("train b.csv -o m")
        assert "100.00%" in cli("train b.csv -o m --standardize --dtype float64")

    def test_a_row_alone_and_threads_change_no_bit(self, cli):
        assert cli.model("a.csv", "-j 4 --encoder ovr") == cli.model("a.csv", "--encoder ovr")
        alone = cli("predict trained.ecoc --scores", stdin=as_text(ROWS[4:5]).encode())
        assert alone.split()[1] == cli("predict trained.ecoc a.csv --scores -j 4").split()[5]

    def test_probabilities_far_from_the_data(self, cli):
        cli("train a.csv -o m --encoder ovr --probability")
        row = cli("predict m --probabilities", stdin=b"-9000,9000,-9000\n").split()[1]
        assert sum(map(float, row.split(",")[1:])) == pytest.approx(1)

    def test_tied_votes_go_by_margin(self, cli, letter):
        rows = zip(letter.X_train[:400], letter.y_train, strict=False)
        save("b.csv", [[*map(str, x), label] for x, label in rows])
        save("c.csv", [list(map(str, x)) for x in letter.X_test[:500]])
        cli("train b.csv -o m")
        cli("train b.csv -o hd --decoder hd")
        voted = [line.split(",") for line in cli("predict hd c.csv --top-k 2 --scores").split()[1:]]
        took_the_second = []
        for label, (first, second, *scores) in zip(cli.labels("m c.csv"), voted, strict=True):
            best, next_best = sorted(map(float, scores), reverse=True)[:2]
            if best == next_best:
                assert first < second
                took_the_second.append(label == second)
        assert any(took_the_second)

    def test_a_model_that_claims_too_many_features(self, cli):
        body = Path("m").read_bytes()[:-4]
        for size in ("<Q", "<I"):  # every count of 3, which that of the features is among
            body = body.replace(struct.pack(size, 3), struct.pack(size, 2**31 - 1))
        save("m", body + struct.pack("<I", zlib.crc32(body)))
        assert cli.error("predict m a.csv").startswith("ecoc: error: m: ")
