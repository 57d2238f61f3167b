"""The `ecoc` command. Each subcommand imports its heavy libraries only when it runs."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

import click

import ecoc
from ecoc.cli._compare import compare
from ecoc.cli._describe import codebook, inspect, list_names
from ecoc.cli._evaluate import evaluate
from ecoc.cli._export import export
from ecoc.cli._import import import_
from ecoc.cli._output import plain
from ecoc.cli._predict import predict
from ecoc.cli._search import search
from ecoc.cli._train import train
from ecoc.cli._update import update

__all__ = ["main"]

_CLOSED_PIPE = 141  # what a shell reports of a program that SIGPIPE ended


@click.group(
    commands=[
        train,
        update,
        predict,
        evaluate,
        compare,
        search,
        inspect,
        export,
        import_,
        codebook,
        list_names,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(ecoc.__version__, message="ecoc %(version)s")
@click.pass_context
def _commands(context: click.Context) -> None:
    """Multiclass classification by error-correcting output codes.

    \b
    From a file of labelled rows to a deployed model:
      ecoc train rows.csv --label species -o model.ecoc
      ecoc evaluate model.ecoc test.csv
      ecoc predict model.ecoc new.csv -o labels.csv
      ecoc export model.ecoc -o model.h

    'ecoc COMMAND --help' lists a command's options.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit status. Whatever goes wrong is told in one line."""
    if arguments is None:
        # The process is ours. Searching imported modules for garbage is a tenth of a short run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell("warning", str(message))
        try:
            _run(sys.argv[1:] if arguments is None else arguments)
        except BrokenPipeError:  # the reader has all that it wants, as `head` does
            _settle_output()
            return _CLOSED_PIPE
        except (Exception, KeyboardInterrupt) as error:
            status, message = _explain(error)
            _tell("error", message)
            _settle_output()
            return status
    return 0


def _run(arguments: Sequence[str]) -> None:
    # Not click's own main(), which has other ways with Ctrl-C and closed pipes.
    try:
        with _commands.make_context("ecoc", list(arguments)) as context:
            _commands.invoke(context)
    except click.exceptions.Exit:  # after --help or --version
        pass
    if sys.stdout:
        sys.stdout.flush()


def _explain(error: BaseException) -> tuple[int, str]:
    match error:
        case click.UsageError():
            command = error.ctx.command_path if error.ctx else "ecoc"
            return 2, f"{error.format_message()} (see '{command} --help')"
        case KeyboardInterrupt():
            return 130, "interrupted"
        case MemoryError():
            return 1, f"out of memory: {error}".removesuffix(": ")
        case OSError(strerror=str(reason)):
            return 1, f"{error.filename}: {reason}" if error.filename else reason
        case ValueError() | TypeError() | ImportError() | OSError():
            return 1, str(error)
    return 1, f"{type(error).__name__}: {error}"


def _tell(kind: str, message: str) -> None:
    line = " ".join(part.strip() for part in message.splitlines())
    click.echo(f"ecoc: {kind}: {plain(line)}", err=True)


def _settle_output() -> None:
    """Drops output that can't be written, or Python would report it again as it exits."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
