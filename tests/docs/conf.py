"""Every file in conf/ runs, and so do the alternatives that a settings file has in comments."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pages import Problem
from programs import Programs
from scratch import Scratch, scratch_checkout

BRIEFLY = ("-t", "1", "--set", "warmup=0", "--json")
Arguments = tuple[str | Path, ...]


def _failure(scratch: Scratch, arguments: Arguments) -> str:
    result = scratch.run("pgcontend", *arguments)
    if result.returncode != 0:
        return f"exited with {result.returncode}: {result.stderr.strip()}"
    if arguments[0] == "run" and json.loads(result.stdout)["transactions"] == 0:
        return "committed nothing"
    return ""


def _failures(scratch: Scratch, path: Path) -> Iterator[str]:
    if path.parent.name == "machines":
        yield _failure(scratch, ("run", "--machine", path, *BRIEFLY))
    elif path.suffix == ".conf":
        yield _failure(scratch, ("run", path, *BRIEFLY))
        text, alternatives = re.subn(r"^#(?=\w+ = )", "", path.read_text(), flags=re.MULTILINE)
        if alternatives:
            path.write_text(text)
            yield _failure(scratch, ("run", path, *BRIEFLY))
    elif path.suffix == ".workload":
        yield _failure(scratch, ("run", "--workload", path, "-c", "2", *BRIEFLY))
    elif path.suffix == ".spec":
        yield _failure(scratch, ("spec", path))
    elif path.suffix == ".csv":
        yield _failure(scratch, ("capture", "--locks-csv", path, "-o", "imported.workload"))
    elif path.suffix == ".migration":
        # Its comment names the workload that it is for, unless that is the built-in one.
        named = re.search(r"[\w-]+\.workload", path.read_text())
        traffic = ("--workload", str(path.parent / named[0])) if named else ("-R", "100")
        yield _failure(scratch, ("rehearse", "--migration", path, *traffic))
    elif path.suffix == ".sql":
        pass  # These need a server, so the examples of docs/rehearse.md run them.
    elif path.suffix not in (".out", ".md"):
        yield "is of a kind that this check cannot run"


def run_conf(root: Path, programs: Programs) -> Iterator[Problem]:
    with scratch_checkout(root, programs) as scratch:
        for path in sorted(filter(Path.is_file, scratch.checkout.glob("conf/**/*"))):
            for failure in filter(None, _failures(scratch, path)):
                yield Problem(root / path.relative_to(scratch.checkout), 0, failure)
