"""Runs each page's examples in order and in one shell, as a reader would."""

import re
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from pages import NEEDS, Block, Command, Page, Problem
from programs import Programs
from scratch import OUT_OF_TIME, built_checkout, scratch_checkout

ELISION = "..."
NO_FAILURE = 125  # The shell's status when an example should have failed.
OUTCOMES = {OUT_OF_TIME: "ran out of time", NO_FAILURE: "succeeded, but is marked as failing"}


def _without_figures(line: str) -> str:
    """Also drops what follows from the figures: padding, rules and bars."""
    return " ".join(re.sub(r"-{2,}|#+", " ", re.sub(r"\d[\d.,]*", "0", line)).split())


def agrees(shown: list[str], printed: list[str], figures_vary: bool) -> bool:
    """An elision alone on its line stands for any lines, and within a line for any text."""

    def tidy(line: str) -> str:
        pieces = line.rstrip().split(ELISION)
        return ELISION.join(map(_without_figures, pieces)) if figures_vary else line.rstrip()

    real = [tidy(line) for line in printed]
    places = {0}  # The numbers of real lines that the shown lines so far can account for.
    for line in map(tidy, shown):
        if line.strip() == ELISION:
            places = set(range(min(places, default=len(real) + 1), len(real) + 1))
        else:
            pattern = re.compile(".*".join(map(re.escape, line.split(ELISION))))
            places = {n + 1 for n in places if n < len(real) and pattern.fullmatch(real[n])}
    return any(not any(real[place:]) for place in places)


def _indented(text: str) -> str:
    return "".join("\n    " + line for line in text.splitlines())


def _script(blocks: list[Block], results: Path) -> str:
    """The command on line N of the page leaves its streams in `results`, as N.out and N.err."""
    lines = ["set -euo pipefail"]
    for block in blocks:
        if "file" in block.marks:
            lines.append(f"printf %s {shlex.quote(block.text)} >{shlex.quote(block.marks['file'])}")
            continue
        for command in block.commands():
            stem = shlex.quote(str(results / str(command.line)))
            line = f"{{ {command.text}\n}} >{stem}.out 2>{stem}.err"
            if status := block.marks.get("exit status"):
                line = f"status=0; {line} || status=$?"
                line += f"\n((status == {status})) || exit $((status ? status : {NO_FAILURE}))"
            lines.append(line)
            if command.text.rstrip().endswith("&"):
                lines.append("background+=($!)")
    lines.append('for job in "${background[@]}"; do wait "$job"; done')
    return "\n".join(lines)


def _compare(page: Page, block: Block, command: Command, results: Path) -> Iterator[Problem]:
    stream = "err" if "exit status" in block.marks else "out"
    printed = (results / f"{command.line}.{stream}").read_text()
    if not agrees(command.shown, printed.splitlines(), "figures vary" in block.marks):
        yield page.problem(command.line, "the page shows other output than" + _indented(printed))


def _run_page(root: Path, page: Page, blocks: list[Block], programs: Programs) -> Iterator[Problem]:
    builds = any("needs the source" in block.marks for block in blocks)
    with (built_checkout if builds else scratch_checkout)(root, programs) as scratch:
        results = scratch.private
        shell = scratch.run("bash", "-c", _script(blocks, results), "example")
        started = [
            (block, command)
            for block in blocks
            for command in block.commands()
            if (results / f"{command.line}.out").exists()
        ]
        if shell.returncode != 0:
            line = started.pop()[1].line if started else 1
            errors = (results / f"{line}.err").read_text() if line > 1 else ""
            outcome = OUTCOMES.get(shell.returncode, f"exited with {shell.returncode}")
            yield page.problem(line, f"the example {outcome}" + _indented(errors + shell.stderr))
        for block, command in started:
            if command.shown:
                yield from _compare(page, block, command, results)


def _unlabelled(page: Page, programs: Programs) -> Iterator[Problem]:
    """A command in a block of another language would never be run."""
    starts = "|".join([*programs.options, r"scripts/\S+\.sh"])
    for block in page.blocks:
        if block.commands():
            continue
        if block.language == "console" or re.search(rf"^(\$ )?({starts})( |$)", block.text, re.M):
            yield page.problem(block.line, "commands go in an sh block, or a console one with $")


def run_examples(
    root: Path, pages: list[Page], programs: Programs, need: str | None = None
) -> Iterator[Problem]:
    """Runs the examples that are marked with `need`, or else those that need nothing."""
    for page in pages:
        yield from page.problems
        yield from _unlabelled(page, programs)
        blocks = [
            block
            for block in page.blocks
            if "not run" not in block.marks
            and ("file" in block.marks or block.marks.keys() & NEEDS == ({need} if need else set()))
        ]
        if count := sum(bool(block.commands()) for block in blocks):
            start = time.monotonic()
            yield from _run_page(root, page, blocks, programs)
            seconds = time.monotonic() - start
            print(f"{page.path.name}: {count} run in {seconds:.1f} s", file=sys.stderr)
