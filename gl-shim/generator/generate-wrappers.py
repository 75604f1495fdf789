"""Writes the shim's wrappers: generate-wrappers.py DIRECTORY REGISTRY.xml...

exports.inc names the entry points for entry.S. functions.c has the table that describes them, and
C for each function whose arguments have to be looked at, and for timing any function.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import rules
from registry import Function, check_patterns, read_registry, rule_for

NOTICE = "/* Written by generate-wrappers.py from the Khronos registry. */"
HEADERS = ["calls/debug-groups", "calls/display-lists", "calls/draws", "calls/functions",
           "calls/sources", "calls/uploads", "entry/slots", "hooks", "queries/queries",
           "terminator", "timing/timing"]

# What a stub jumps to.
WRAPPER = """
typedef {result} {name}_fn({declared});

static {result} wrap_{name}({declared})
{{
    {name}_fn *real = shim_thread.real;

    {before};
    if ({is_large})
        real = timing_large({place}, real);
    return real({arguments});
}}"""

QUICKLY_TIMED = """
static SWAP_CODE void wrap_{name}({declared})
{{
    void (*real)({declared}) = shim_thread.real;
    uint64_t start_ns = 0;

    if (was_long({place}))
        real = timing_around({place}, real);
    else
        start_ns = quick_timer_begin();
    real({arguments});
    quick_timer_end({place}, start_ns);
}}"""

# Stub and wrapper in one. A second jump can be mispredicted, and so can one that shares its line.
DIRECT = """
__attribute__((aligned(64))) {linkage} {result} {symbol}({declared})
{{
    const struct slot *slot = &shim_slots[{slot}];

    if (__builtin_expect({is_large}, 0) ||
        !slot_count_fast(slot, {is_export}, __builtin_return_address(0), wrap_{core}, {kind}))
        return (({core}_fn *){stub})({arguments});
    {before};
    return (({core}_fn *)slot->real)({arguments});
}}"""

# A function that returns less than the timer does leaves garbage, which its caller ignores.
TIMER = """
static {result} timer_{number}({declared})
{{
    struct timer timer;
    {result} (*target)({declared}) = timer_begin(&timer);
    {result} result = target({arguments});

    timer_end(&timer);
    return result;
}}"""

EXPORT = """
SHIM_EXPORT {core}_fn export_{name} __asm__("{name}");
extern char stub_{name}[] __attribute__((visibility("hidden")));"""


class Generator:
    def __init__(self, functions: dict[str, Function]) -> None:
        self.functions = functions
        self.places = {name: place for place, name in enumerate(functions)}
        self.cores = [name for name, function in functions.items() if function.core == name]
        self.wrapped = [name for name in self.cores if rule_for(rules.BEFORE, name)]
        self.quick = [name for name in self.cores if re.fullmatch(rules.EVERY_FRAME, name)]
        self.wrapped += self.quick
        self.direct = [name for name, function in functions.items()
                       if re.fullmatch(rules.FREQUENT, function.core)]
        self.signatures = sorted({function.signature() for function in functions.values()})

    def check_rules(self) -> None:
        states = [f"gl{pattern}{rules.TYPE}" for pattern in rules.STATE]
        check_patterns([*rules.KINDS, *states, *rules.BEFORE, *rules.HOOKS, *rules.TIMED_IF,
                        *rules.SLOW, *rules.IN_LIST], self.cores)

    def kind(self, name: str) -> str:
        return rule_for(rules.KINDS, self.functions[name].core) or "CALL_OTHER"

    def timing(self, name: str) -> str:
        """Its fields in the table of functions."""
        core = self.functions[name].core
        slow = rule_for(rules.SLOW, core)
        by_wrapper = rule_for(rules.TIMED_IF, core) or core in self.quick
        when = ("NEVER" if re.fullmatch(rules.NEVER_TIMED, core) else
                "ALWAYS" if slow and not by_wrapper else "ON_REQUEST")
        timer = self.signatures.index(self.functions[name].signature())
        return f".timer = {timer}, .timing = TIMED_{when}, .call_class = {slow or 'CLASS_OTHER'}"

    def queueing(self, name: str) -> str:
        core = self.functions[name].core
        is_sized = bool(rule_for(rules.TIMED_IF, core))
        traits = {
            "IS_WORK": rule_for(rules.SLOW, core) and not is_sized and core not in self.quick
            and not re.fullmatch(rules.ONLY_WAITING, core),
            "IS_WORK_IF_LARGE": is_sized or self.kind(name).endswith("DRAW"),
            "DRAINS": re.fullmatch(rules.DRAINING, core),
            "DRAINS_WITH_PIXELS": re.fullmatch(rules.DRAINING_WITH_PIXELS, core),
            "MAY_BLOCK": core in self.quick,
        }
        return " | ".join(trait for trait, applies in traits.items() if applies) or "0"

    def fill(self, template: str, name: str, **more: object) -> str:
        core = self.functions[self.functions[name].core]
        return template.format(
            name=name, core=core.name, result=core.result, kind=self.kind(name),
            place=self.places[core.name], is_large=rule_for(rules.TIMED_IF, core.name) or "false",
            declared=", ".join(core.parameters.values()) or "void",
            arguments=", ".join(core.parameters), before=rule_for(rules.BEFORE, core.name), **more)

    def function_count_h(self) -> Iterator[str]:
        yield f"#define FUNCTIONS {len(self.functions)}"
        yield f"#define DIRECT_ENTRIES {len(self.direct)}"

    def exports_inc(self) -> Iterator[str]:
        for name, place in self.places.items():
            is_wrapped = self.functions[name].core in rules.HOOKS + self.wrapped
            yield (f"\tfallback {name}, {place}" if name in self.direct else
                   f"\tentry {name}, {place}, {is_wrapped:d}")

    def code(self) -> Iterator[str]:
        yield from (self.fill(QUICKLY_TIMED if name in self.quick else WRAPPER, name)
                    for name in self.wrapped)
        for number, (result, *types) in enumerate(self.signatures):
            yield TIMER.format(
                number=number, result=result,
                declared=", ".join(f"{kind} a{i}" for i, kind in enumerate(types)) or "void",
                arguments=", ".join(f"a{i}" for i in range(len(types))))
        for spare, name in enumerate(self.direct):
            yield self.fill(EXPORT, name)
            yield self.fill(DIRECT, name, linkage="extern", symbol=f"export_{name}", is_export=1,
                            slot=self.places[name], stub=f"stub_{name}")
            yield self.fill(DIRECT, name, linkage="static", symbol=f"found_{name}", is_export=0,
                            slot=f"FUNCTIONS + {spare}", stub=f"shim_spare_stubs[{spare}]")

    def tables(self) -> Iterator[str]:
        yield "\nvoid *const function_wrappers[] = {\n\tNULL,"
        yield from (f"\thook_{name}," for name in rules.HOOKS)
        yield from (f"\twrap_{name}," for name in self.wrapped)
        yield f"}};\nconst unsigned int function_hook_count = {len(rules.HOOKS)};"
        yield "\nvoid *const function_timers[] = {"
        yield from (f"\ttimer_{number}," for number in range(len(self.signatures)))
        yield "};\n\nvoid *const direct_entries[DIRECT_ENTRIES] = {"
        yield from (f"\tfound_{name}," for name in self.direct)
        yield "};\n\nconst char function_names[] ="
        yield from (f'\t"{name}\\0"' for name in self.functions)
        yield ";\n\nconst struct function functions[FUNCTIONS] = {"
        wrappers = {name: place for place, name in enumerate(rules.HOOKS + self.wrapped, 1)}
        direct = {name: place for place, name in enumerate(self.direct, 1)}
        offsets = itertools.accumulate((len(name) + 1 for name in self.functions), initial=0)
        for (name, function), offset in zip(self.functions.items(), offsets):
            yield (f"\t{{ {offset}, {self.places[function.core]}, {wrappers.get(function.core, 0)},"
                   f" {direct.get(name, 0)}, .kind = {self.kind(name)}, {self.timing(name)},"
                   f" .queueing = {self.queueing(name)},"
                   f" .in_list = {rule_for(rules.IN_LIST, function.core) or 0} }}, /* {name} */")
        yield "};"

    def functions_c(self) -> Iterator[str]:
        yield from (f'#include "gl-shim/{header}.h"' for header in HEADERS)
        yield from self.code()
        yield from self.tables()


def main() -> None:
    generator = Generator(read_registry(sys.argv[2:]))
    generator.check_rules()
    for name, lines in (("function-count.h", generator.function_count_h()),
                        ("exports.inc", generator.exports_inc()),
                        ("functions.c", generator.functions_c())):
        Path(sys.argv[1], name).write_text("\n".join([NOTICE, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
