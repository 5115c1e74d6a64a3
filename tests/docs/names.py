"""What the pages name exists, and what the programs offer is on some page.

Nothing is run here, so this also covers the examples that are marked "not run".
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from pages import Page, Problem, Text
from programs import OPTION, Programs

# A path of the source tree. One with a capital letter may be a pattern, as in conf/NAME.conf.
TREE_PATH = r"(?:\.ci|conf|data|debian|docs|include|scripts|src|tests|tools)/[\w./*-]*"
PLACEHOLDER = r"[A-Z$]|\.\.\."
BEFORE_A_PROGRAM = r"\w+=.*|!|\{|do|then|else|if|while|until|sudo|time|env"


def _simple_commands(script: str) -> Iterator[list[str]]:
    """Splits shell text at its operators. Each list of words starts with a program."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars="();|&")
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:  # An open quote: a fragment of prose, or text that spans lines.
            tokens = line.split()
        words: list[str] = []
        for token in [*tokens, ";"]:
            if re.fullmatch(r"[();|&]+", token):
                if words:
                    yield words
                words = []
            elif words or not re.fullmatch(BEFORE_A_PROGRAM, token):
                words.append(token)


def _options_in(words: list[str]) -> list[str]:
    return [found[0] for word in words if (found := re.match(OPTION, word))]


class Names:
    def __init__(self, root: Path, programs: Programs) -> None:
        self.root = root
        self.programs = programs
        self.commands = {name: programs.spellings(name) for name in programs.options}
        self.scripts = {
            path.name: set(re.findall(OPTION, path.read_text()))
            for path in root.glob("scripts/*.sh")
        }
        if "sweep.sh" in self.scripts:  # It passes on what it does not know.
            own = re.findall(OPTION, (root / "scripts/sweep/options.sh").read_text())
            self.scripts["sweep.sh"] = {*own, *self.commands["pgcontend run"]}
        self.any_option = set[str]().union(*self.commands.values(), *self.scripts.values())
        self.tests = "".join(path.read_text() for path in root.glob("tests/**/meson.build"))

    def unknown_in_span(self, text: str) -> Iterator[str]:
        if setting := re.fullmatch(r"([a-z_]+) = ([\w.']+)", text):
            yield from self._setting(setting[1], setting[2], self._all_keys())
        elif man_page := re.fullmatch(r"(pgcontend[\w-]*)\(1\)", text):
            if man_page[1].replace("-", " ", 1) not in self.commands:
                yield from self.unknown_in_script(man_page[1])
        else:
            yield from self.unknown_in_script(text)

    def unknown_in_settings(self, text: str) -> Iterator[str]:
        for key, value in re.findall(r"^#?(\w+) = ([^\s#]+)", text, re.MULTILINE):
            yield from self._setting(key, value, self._all_keys())

    def unknown_in_script(self, text: str) -> Iterator[str]:
        for words in _simple_commands(text):
            yield from self._command(words)
            for before, word in zip(["", *words], words):
                yield from self._argument(before, word)

    def _all_keys(self) -> dict[str, list[str]]:
        return {"format": [], **self.programs.settings, **self.programs.machine_keys}

    def _command(self, words: list[str]) -> Iterator[str]:
        if words[:2] == ["pgcontend", "help"]:
            words = ["pgcontend", *words[2:], "--help"]
        program = words[0].rpartition("/")[2]
        script = program.removeprefix("pgcontend-") + ("" if program.endswith(".sh") else ".sh")
        if program == "pgcontend" and len(words) > 1 and re.fullmatch(r"[a-z][\w-]*", words[1]):
            program += " " + words[1]

        if program in self.commands:
            known = self.commands[program]
        elif program == "pgcontend" or words[0].startswith("-"):
            known = self.any_option
        elif script in self.scripts and words[0].startswith(("scripts/", "pgcontend-")):
            known = self.scripts[script]
        else:
            if re.fullmatch(r"pgcontend[ -][a-z-]+", program):
                yield f"there is no command {program}"
            elif words[:2] == ["meson", "test"]:
                yield from self._tests(words[2:])
            return
        for option in _options_in(words):
            if option not in known and not option.startswith("-D"):
                owner = "nothing has the" if known is self.any_option else f"{program} has no"
                yield f"{owner} option {option}"

    def _tests(self, words: list[str]) -> Iterator[str]:
        for before, word in zip(["", *words], words):
            if before != "-C" and not word.startswith("-") and f"'{word}'" not in self.tests:
                yield f"there is no test {word}"

    def _argument(self, before: str, word: str) -> Iterator[str]:
        key, _, values = word.partition("=")
        if before == "--set":
            yield from self._setting(key, values, self.programs.settings)
        elif before == "--vary" and key != "machine":
            for value in values.split(","):
                yield from self._setting(key, value, self.programs.settings)
        elif before == "--machine-set":
            yield from self._setting(key, values, self.programs.machine_keys)
        elif before == "--machine":
            for key, value in re.findall(r"[:,](\w+)=([^,]*)", word):
                yield from self._setting(key, value, self.programs.machine_keys)
        elif re.fullmatch(TREE_PATH, word) and not re.search(PLACEHOLDER, word):
            if not any(self.root.glob(word.rstrip("/"))):
                yield f"there is no file {word}"

    @staticmethod
    def _setting(key: str, value: str, keys: dict[str, list[str]]) -> Iterator[str]:
        if re.search(PLACEHOLDER, key):
            return
        if key not in keys:
            yield f"there is no setting {key}"
        elif keys[key] and value not in keys[key] and not re.search(PLACEHOLDER, value):
            yield f"{key} cannot be {value}"


def check_names(root: Path, pages: list[Page], programs: Programs) -> Iterator[Problem]:
    names = Names(root, programs)
    for page in pages:
        found = [
            Text(line, message)
            for line, text in page.spans
            if text not in page.not_ours
            for message in names.unknown_in_span(text)
        ]
        for block in page.blocks:
            if "exit status" in block.marks:
                continue  # It shows a mistake.
            if block.language == "ini":
                found += [Text(block.line, text) for text in names.unknown_in_settings(block.text)]
            for command in block.commands():
                unknown = names.unknown_in_script(command.text)
                found += [Text(command.line, text) for text in unknown]
        for line, message in found:
            if message.split()[-1] not in page.not_ours:
                yield page.problem(line, message)


def check_coverage(root: Path, pages: list[Page], programs: Programs) -> Iterator[Problem]:
    code = "\n".join(
        [span.text for page in pages for span in page.spans]
        + [command.text for page in pages for block in page.blocks for command in block.commands()]
    )
    mentioned = set(re.findall(OPTION, code))
    for command, options in programs.options.items():
        if not re.search(rf"{command}(?![\w-])", code):
            yield Problem(root / "docs", 0, f"no page has the command {command}")
        for spellings in options:
            if mentioned.isdisjoint(spellings):
                yield Problem(root / "docs", 0, f"no page has {spellings[-1]}, of {command}")
