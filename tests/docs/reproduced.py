#!/usr/bin/env python3
"""Holds the tables of docs/reproduce.md to what scripts/reproduce.sh printed.

Usage: scripts/reproduce.sh [THREAD]... | tests/docs/reproduced.py [THREAD]...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "reproduce.md"
NUMBER = r"\d[\d,]*(?:\.\d+)?"
# "| What | Published | Ours | Gap |", where ours may be a range.
CLAIM = re.compile(rf"\| ([^|]+) \| ({NUMBER})[^|]* \| ({NUMBER})(?: to ({NUMBER}))? \|")
FIGURE = re.compile(rf"({NUMBER}) +({NUMBER}) +\S+% +(?:modelled|measured)$", re.MULTILINE)


def rounds_to(figure: str, low: str, high: str) -> bool:
    """Whether a figure is within the range, to the digits that the page shows."""
    half_digit = 0.5 * 10.0 ** -len(low.partition(".")[2]) + 1e-9
    least, most = (float(end.replace(",", "")) for end in (low, high))
    return least - half_digit <= float(figure) <= most + half_digit


def problems(printed: str, threads: list[str]) -> Iterator[str]:
    figures = FIGURE.findall(printed)
    _, *parts = re.split(r"^## `(\w+)`$", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2]))
    for thread in threads or sections:
        claims = CLAIM.findall(sections.get(thread, ""))
        if not claims:
            yield f"{thread} has no table"
        for what, published, low, high in claims:
            # The published figure identifies the row.
            found = [ours for real, ours in figures if rounds_to(real, published, published)]
            if len(found) != 1 or not rounds_to(found[0], low, high or low):
                claimed = f"{low} to {high}" if high else low
                yield f"{thread}: {what} is {claimed}, but the run gave {found or 'nothing'}"


def main() -> int:
    printed = sys.stdin.read()
    print(printed, end="")
    found = list(problems(printed, sys.argv[1:]))
    for problem in found:
        print(f"docs/reproduce.md: {problem}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
