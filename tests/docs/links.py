"""Relative links lead to a file and a heading that exist, and some link leads to each page."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pages import Page, Problem, read_page

# Where the READMEs that stand beside the code and the data are.
OTHER_FOLDERS = ("conf", "data", "src", "tests")


@cache
def _anchors(path: Path) -> set[str]:
    return read_page(path).anchors


def check_links(root: Path, pages: list[Page]) -> Iterator[Problem]:
    others = [read_page(path) for top in OTHER_FOLDERS for path in root.glob(f"{top}/**/*.md")]
    reached = {root / "README.md"}
    for page in pages + others:
        for line, link in page.links:
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            target = (page.path.parent / unquote(url.path)).resolve() if url.path else page.path
            if not target.exists() or not target.is_relative_to(root):
                yield page.problem(line, f"the link {link} leads to no file of the project")
            elif url.fragment and target.suffix == ".md" and url.fragment not in _anchors(target):
                yield page.problem(line, f"the link {link} leads to no heading")
            if target != page.path:
                reached.add(target)
    for page in pages:
        if page.path not in reached:
            yield page.problem(1, "no other page links to this one")
