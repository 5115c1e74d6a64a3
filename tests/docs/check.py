#!/usr/bin/env python3
"""Checks that the manual agrees with the programs. README.md, beside this file, has the rules."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

sys.dont_write_bytecode = True  # The tests leave the source tree as they found it.

from conf import run_conf  # noqa: E402
from examples import run_examples  # noqa: E402
from links import check_links  # noqa: E402
from names import check_coverage, check_names  # noqa: E402
from pages import Problem, manual, read_page  # noqa: E402
from programs import Programs  # noqa: E402

SOURCE = Path(__file__).resolve().parents[2]


def main() -> int:
    checks: dict[str, Callable[[], Iterator[Problem]]] = {
        "links": lambda: check_links(root, pages),
        "names": lambda: check_names(root, chosen, programs),
        "coverage": lambda: check_coverage(root, pages, programs),
        "conf": lambda: run_conf(root, programs),
        "examples": lambda: run_examples(root, chosen, programs),
        "server": lambda: run_examples(root, chosen, programs, "needs PostgreSQL"),
        "source": lambda: run_examples(root, chosen, programs, "needs the source"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=checks)
    parser.add_argument("--page", type=Path, action="append", help="only this page's examples")
    parser.add_argument("--root", type=Path, default=SOURCE, help="the tree that has the manual")
    parser.add_argument("--programs", type=Path, default=SOURCE / "build/tools", metavar="FOLDER")
    options = parser.parse_args()
    if "server" in options.checks and "pgcontend-postgres." not in os.environ.get("PGHOST", ""):
        parser.error("these examples create tables, so run them under with-postgres.sh")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the scratch copy is removed.

    root: Path = options.root.resolve()
    folder: Path = options.programs.resolve()
    programs = Programs(folder / "pgcontend", folder / "pgcontend-stat")
    pages = [read_page(path) for path in manual(root)]
    chosen = [read_page(path.resolve()) for path in options.page] if options.page else pages

    status = 0
    for name in options.checks:
        for path, line, message in checks[name]():
            place = os.path.relpath(path, root) + (f":{line}" if line else "")
            print(f"{place}: {message}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
