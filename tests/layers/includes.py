#!/usr/bin/env python3
"""includes.py ROOT: prints each #include that breaks the layer table of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TABLE_ROW = re.compile(r"^\| \[?`(\w+)/?`", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


class Place(NamedTuple):
    layer: str
    is_public: bool


def read_layers(root: Path) -> list[str]:
    page = (root / "docs/architecture.md").read_text(encoding="utf-8")
    return TABLE_ROW.findall(page.partition("\n## Layers\n")[2].partition("\n## ")[0])


def place_of(path: Path) -> Place:
    match path.parts:
        case ("include", "pgcontend", layer, *_):
            return Place(layer, True)
        case ("src", layer, *_) | (layer, *_):
            return Place(layer, False)
    raise ValueError(path)


def find(root: Path, source: Path, name: str) -> Path | None:
    """None for a library's header, or one that the build makes."""
    for folder in (str(source.parent), "include", "src", "tools"):
        path = (root / folder / name).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root)
    return None


def problems_in(root: Path, source: Path, layers: list[str]) -> Iterator[str]:
    own = place_of(source)
    if own.layer not in layers:
        yield f"{source}: {own.layer} is not in the table of layers"
        return
    for number, line in enumerate((root / source).read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        header = find(root, source, include[1]) if include else None
        if header is None:
            continue
        used = place_of(header)
        if used.layer not in layers[: layers.index(own.layer) + 1]:
            yield f"{source}:{number}: {own.layer} may not use {used.layer}"
        elif not used.is_public and used != own:
            yield f"{source}:{number}: {header} is private to {used.layer}"


def main(root: Path) -> int:
    layers = read_layers(root)
    problems = [
        problem
        for folder in ("include", "src", "tools")
        for path in sorted((root / folder).rglob("*.[ch]pp"))
        if path.parent != root / "src/pch"  # Precompiled for all the kernel, and never included.
        for problem in problems_in(root, path.relative_to(root), layers)
    ]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
