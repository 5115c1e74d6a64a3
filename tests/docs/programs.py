"""What the built programs say that they accept."""

import re
import subprocess
from pathlib import Path

OPTION = r"(?<![\w-])--?[A-Za-z][\w-]*"


class Programs:
    def __init__(self, pgcontend: Path, stat: Path) -> None:
        self.pgcontend = pgcontend
        self.stat = stat

        listed = self._ask(pgcontend, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
        # For "pgcontend run" and so on, each option with all its spellings.
        self.options = {
            f"pgcontend {command}": self._options(pgcontend, command)
            for command in re.findall(r"^  (\w[\w-]*)", listed, re.MULTILINE)
        }
        self.options["pgcontend-stat"] = self._options(stat)

        # Each key with the words that it takes, or with none if it takes a number or a path.
        self.settings = self._keys("settings")
        self.machine_keys = self._keys("machines", "--keys")

    def spellings(self, command: str) -> set[str]:
        return {spelling for option in self.options[command] for spelling in option}

    @staticmethod
    def _ask(*command: str | Path) -> str:
        return subprocess.check_output(command, text=True)

    def _options(self, *command: str | Path) -> list[list[str]]:
        lines = re.findall(
            r"^  (-\w \[ --[\w-]+|--[\w-]+)", self._ask(*command, "--help"), re.MULTILINE
        )
        if not lines:
            raise ValueError(f"found no option in the help of {command}")
        return [re.findall(OPTION, line) for line in lines]

    def _keys(self, *command: str) -> dict[str, list[str]]:
        keys = {}
        text = self._ask(self.pgcontend, *command)
        for key, meaning in re.findall(r"^  (\w+) = .*\n((?:      .*\n)+)", text, re.MULTILINE):
            words = re.search(r"Takes ((?:\w+, )*[a-z]\w* or \w+)\.", " ".join(meaning.split()))
            keys[key] = re.split(", | or ", words[1]) if words else []
        return keys
