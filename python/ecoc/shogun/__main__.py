"""`python -m ecoc.shogun script.py` runs a Shogun script as it is."""

from __future__ import annotations

import argparse
import os
import runpy
import sys
import time

from ecoc.shogun._install import install
from ecoc.shogun._scope import advice_for, out_of_scope


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m ecoc.shogun", description="Runs a Shogun script on ecoc, without any edit."
    )
    parser.add_argument("--replace", action="store_true", help="run even if Shogun is installed")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="script.py [argument ...]")
    parser.usage = "%(prog)s [-h] [--replace] script.py [argument ...]"
    options = parser.parse_args()
    if not options.command:
        parser.error("name the script to run")
    script = options.command[0]
    if not os.path.isfile(script):
        parser.error(f"there is no file {script}")

    # As `python script.py` would have them. The script's folder may hold a Shogun.
    sys.argv = options.command
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    try:
        install(options.replace)
    except ImportError as error:
        parser.exit(1, f"{error}\n")
    # Python 3.8 removed it, and Shogun's best-known ECOC example calls it.
    vars(time).setdefault("clock", time.process_time)
    try:
        runpy.run_path(script, run_name="__main__")
    except NameError as error:  # what `from shogun import *` makes of a name that isn't here
        if error.name and advice_for(error.name):
            error.args = (f"{error}. {out_of_scope(error.name)}",)
        raise


if __name__ == "__main__":
    main()
