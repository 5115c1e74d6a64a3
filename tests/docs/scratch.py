"""A throwaway copy of the checkout as it stands after a build, in which examples can run."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from programs import Programs

COPIED = ("conf", "data", "docs", "scripts")
SOURCE = ("include", "packaging", "src", "tests", "tools", "*.md", "meson*")
# An example that lacks its mark must fail, and not build, install or log in anywhere.
REFUSED = ("apt", "apt-get", "dpkg", "dpkg-buildpackage", "git", "meson", "ninja", "ssh", "sudo")
REFUSAL = """#!/bin/sh
echo "an example that uses ${0##*/} needs the mark <!-- not run: REASON -->" >&2
exit 1
"""
TIME_LIMIT_S = float(os.environ.get("PGCONTEND_DOCS_TIME_LIMIT", 300))
OUT_OF_TIME = 124  # As with timeout(1).


@dataclass
class Scratch:
    checkout: Path
    private: Path  # For the checker's own files, which examples do not see.
    environment: dict[str, str]

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        """Leaves no process behind."""
        out, err = self.private / "out", self.private / "err"
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                command,
                cwd=self.checkout,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                status = process.wait(TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                status = OUT_OF_TIME
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)  # Lets a run remove its segment.
                process.wait()
        return subprocess.CompletedProcess(command, status, out.read_text(), err.read_text())


@contextmanager
def scratch_checkout(root: Path, programs: Programs) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="pgcontend-docs.") as name:
        private = Path(name)
        checkout, stubs = private / "checkout", private / "stubs"
        tools = checkout / "build/tools"
        tools.mkdir(parents=True)
        stubs.mkdir()
        for folder in COPIED:
            if (root / folder).is_dir():
                shutil.copytree(root / folder, checkout / folder)
        (tools / "pgcontend").symlink_to(programs.pgcontend)
        (tools / "pgcontend-stat").symlink_to(programs.stat)
        (tools / "pgcontend-sweep").symlink_to(checkout / "scripts/sweep.sh")
        for program in REFUSED:
            (stubs / program).write_text(REFUSAL)
            (stubs / program).chmod(0o755)

        path = os.pathsep.join([str(tools), str(stubs), os.environ["PATH"]])
        overrides = {"PATH": path, "HOME": name, "PGCONTEND": str(programs.pgcontend)}
        yield Scratch(checkout, private, {**os.environ, **overrides})


@contextmanager
def built_checkout(root: Path, programs: Programs) -> Iterator[Scratch]:
    """With the source, as quickstart.sh leaves it. The objects are those that made `programs`."""
    with scratch_checkout(root, programs) as scratch:
        shutil.rmtree(scratch.checkout / "build")
        for path in (path for pattern in SOURCE for path in root.glob(pattern)):
            if path.is_dir():
                readers_own = shutil.ignore_patterns("mine.cpp")
                shutil.copytree(path, scratch.checkout / path.name, ignore=readers_own)
            else:
                shutil.copy(path, scratch.checkout)
        for program in ("meson", "ninja"):
            (scratch.private / "stubs" / program).unlink()

        reuse = shlex.quote(str(Path(__file__).with_name("reuse-objects.sh")))
        scratch.environment["CXX"] = f"{reuse} {os.environ.get('CXX', 'c++')}"
        scratch.environment["BUILT"] = str(programs.pgcontend.parents[1])
        del scratch.environment["PGCONTEND"]  # The scripts must find the copy's own program.
        quickstart = "source scripts/common.sh; install_packages() { :; }; build_programs"
        built = scratch.run("bash", "-ec", quickstart)
        if built.returncode != 0:
            raise RuntimeError("the copy did not build:\n" + built.stderr)
        yield scratch
