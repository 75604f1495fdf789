"""Prints a program's completion for a shell, from its man page."""

import sys
from pathlib import Path

import bash
import fish
import manual
import zsh

SCRIPTS = {"bash": bash.script, "fish": fish.script, "zsh": zsh.script}

if __name__ == "__main__":
    shell, page = sys.argv[1:]
    print(SCRIPTS[shell](manual.read(Path(page))), end="")
