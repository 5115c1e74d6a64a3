"""Reads the manual's pages through cmark-gfm, the parser that GitHub renders them with."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

NEEDS = ("needs PostgreSQL", "needs the source")
BLOCK_MARKS = ("not run", "figures vary", "exit status", "file", *NEEDS)
PAGE_MARK = "not ours"
SHELL_LANGUAGES = ("sh", "bash", "shell", "console")


class Problem(NamedTuple):
    path: Path
    line: int
    message: str


class Text(NamedTuple):
    line: int
    text: str


@dataclass
class Command:
    line: int
    text: str
    shown: list[str] = field(default_factory=list)  # The output that the page gives for it.


@dataclass
class Block:
    line: int  # Of the opening fence.
    language: str
    text: str
    marks: dict[str, str]

    def commands(self) -> list[Command]:
        """A script is one command. A transcript has one for each prompt."""
        if self.language not in SHELL_LANGUAGES:
            return []
        if self.language != "console":
            return [Command(self.line + 1, self.text)]
        commands: list[Command] = []
        for number, line in enumerate(self.text.splitlines(), self.line + 1):
            if commands and commands[-1].text.endswith(("\\", "|")):
                commands[-1].text += "\n" + line
            elif line.startswith("$ "):
                commands.append(Command(number, line[2:]))
            elif commands:
                commands[-1].shown.append(line)
        return commands


@dataclass
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list)
    spans: list[Text] = field(default_factory=list)  # Code within a sentence or a table.
    links: list[Text] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    not_ours: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)

    def problem(self, line: int, message: str) -> Problem:
        return Problem(self.path, line, message)


def _kind(node: ElementTree.Element) -> str:
    return node.tag.rpartition("}")[2]


def _anchor(heading: ElementTree.Element) -> str:
    words = "".join(node.text or "" for node in heading.iter() if _kind(node) in ("text", "code"))
    return re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")


def _marks(html: str) -> dict[str, str]:
    comments = (" ".join(text.split()) for text in re.findall(r"<!--(.*?)-->", html, re.DOTALL))
    pairs = (comment.partition(":") for comment in comments)
    return {name: value.strip() for name, _, value in pairs if name in (*BLOCK_MARKS, PAGE_MARK)}


def read_page(path: Path) -> Page:
    xml = subprocess.check_output(["cmark-gfm", "--to", "xml", "--sourcepos", "-e", "table", path])
    page = Page(path)
    headings: Counter[str] = Counter()
    marks: dict[str, str] = {}
    line = 1

    def drop_marks() -> None:
        for name in marks:
            page.problems.append(page.problem(line, f'no code block follows the mark "{name}"'))
        marks.clear()

    for node in ElementTree.fromstring(xml).iter():
        kind, text = _kind(node), node.text or ""
        line = max(line, int(node.get("sourcepos", "0:").partition(":")[0]))
        if kind in ("html_block", "html_inline"):
            page.links += [Text(line, to) for to in re.findall(r'\b(?:src|href)="([^"]*)"', text)]
            for name, value in _marks(text).items():
                if not value and name not in NEEDS:
                    page.problems.append(page.problem(line, f'"{name}" needs a colon and more'))
                elif name == PAGE_MARK:
                    page.not_ours.update(value.split(", "))
                else:
                    marks[name] = value
        elif kind == "code_block":
            page.blocks.append(Block(line, node.get("info", ""), text, dict(marks)))
            marks.clear()
        else:
            drop_marks()

        if kind == "code":
            page.spans.append(Text(line, text))
        elif kind in ("link", "image"):
            page.links.append(Text(line, node.get("destination", "")))
        elif kind == "heading":
            anchor = _anchor(node)
            page.anchors.add(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
            headings[anchor] += 1
    drop_marks()
    return page


def manual(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]
