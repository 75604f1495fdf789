"""Writes the shim's wrappers: generate-wrappers.py DIRECTORY REGISTRY.xml...

exports.inc names the entry points for entry.S. functions.c has the table that describes them, and
a C wrapper for each function whose arguments have to be looked at.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import rules
from registry import Function, read_registry

NOTICE = "/* Written by generate-wrappers.py from the Khronos registry. */"
HEADERS = ["display-lists", "draws", "functions", "hooks", "queries", "uploads"]


def rule_for(table: dict[str, str], name: str) -> str | None:
    return next((rule for pattern, rule in table.items() if re.fullmatch(pattern, name)), None)


def check_rules(cores: list[str]) -> None:
    """A rule that matches nothing has a typo, or the registry has changed under it."""
    states = [f"gl{pattern}{rules.TYPE}" for pattern in rules.STATE]
    for pattern in *rules.KINDS, *states, *rules.BEFORE, *rules.HOOKS:
        if not any(map(re.compile(pattern).fullmatch, cores)):
            sys.exit(f"generate-wrappers: no function in the registry matches {pattern}")


def wrapper(function: Function, before: str) -> str:
    declared = ", ".join(function.parameters.values()) or "void"
    return f"""
static {function.result} wrap_{function.name}({declared})
{{
\t{function.result} (*real)({declared}) = shim_thread.real;

\t{before};
\t{"" if function.result == "void" else "return "}real({", ".join(function.parameters)});
}}"""


def functions_c(functions: dict[str, Function]) -> Iterator[str]:
    cores = [name for name, function in functions.items() if function.core == name]
    check_rules(cores)
    yield NOTICE
    yield from (f'#include "gl-shim/{header}.h"' for header in HEADERS)

    wrappers = {name: f"hook_{name}" for name in rules.HOOKS}
    for name in cores:
        if before := rule_for(rules.BEFORE, name):
            wrappers[name] = f"wrap_{name}"
            yield wrapper(functions[name], before)
    yield "\nvoid *const function_wrappers[] = {\n\tNULL,"
    yield from (f"\t{symbol}," for symbol in wrappers.values())
    yield f"}};\nconst unsigned int function_hook_count = {len(rules.HOOKS)};"

    yield "\nconst char function_names[] ="
    yield from (f'\t"{name}\\0"' for name in functions)
    yield ";\n\nconst struct function functions[FUNCTIONS] = {"
    places = {name: place for place, name in enumerate(functions)}
    wrapper_places = {name: place for place, name in enumerate(wrappers, 1)}
    offsets = itertools.accumulate((len(name) + 1 for name in functions), initial=0)
    for function, offset in zip(functions.values(), offsets):
        kind = rule_for(rules.KINDS, function.core) or "CALL_OTHER"
        yield (f"\t{{ {offset}, {places[function.core]}, {wrapper_places.get(function.core, 0)}, "
               f"{kind} }}, /* {function.name} */")
    yield "};"


def main() -> None:
    functions = read_registry(sys.argv[2:])
    files = {
        "function-count.h": [NOTICE, f"#define FUNCTIONS {len(functions)}"],
        "exports.inc": [NOTICE, *(f"\texport {name}, {i}" for i, name in enumerate(functions))],
        "functions.c": list(functions_c(functions)),
    }
    for name, lines in files.items():
        (Path(sys.argv[1]) / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
