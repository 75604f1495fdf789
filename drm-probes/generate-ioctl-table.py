"""Prints the rows of the ioctl name table.

Usage: generate-ioctl-table.py LIBDRM_HEADER_DIR KFD_HEADER LIST...
KFD_HEADER may be empty.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = ""
DRIVER_NUMBERS = range(0x40, 0xA0)
DRIVER_OF_HEADER = {"virtgpu": "virtio_gpu"}
# These headers number their commands, but define few or no DRM_IOCTL_ macros for them.
BARE_PREFIXES = {"nouveau": "DRM_NOUVEAU_", "vmwgfx": "DRM_VMW_"}

Row = tuple[str, int, str]


def read_header(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace").replace("\\\n", " ")
    return re.sub(r"/\*.*?\*/", " ", text, flags=re.DOTALL)


def constants(text: str) -> dict[str, int]:
    pattern = r"^#\s*define\s+(\w+)\s+(0x[0-9a-fA-F]+|0|[1-9]\d*)\s*$"
    return {name: int(value, 0) for name, value in re.findall(pattern, text, re.MULTILINE)}


def macro_rows(driver: str, text: str) -> Iterator[Row]:
    known = {"DRM_COMMAND_BASE": DRIVER_NUMBERS.start, **constants(text)}
    pattern = r"^#\s*define\s+(DRM_IOCTL_\w+)\s+DRM_IO[WR]*\s*\(([^,)]+)"
    for name, expression in re.findall(pattern, text, re.MULTILINE):
        terms = [term.strip() for term in expression.split("+")]
        if all(term in known or term[:1].isdigit() for term in terms):
            yield driver, sum(known[t] if t in known else int(t, 0) for t in terms), name


def bare_rows(driver: str, text: str) -> Iterator[Row]:
    prefix = BARE_PREFIXES[driver]
    commands = text[text.index(f"{prefix}GET"):]
    # The command numbers are one block, which the next type definition ends.
    block = re.split(r"^(?:struct|enum|union)\b", commands, maxsplit=1, flags=re.MULTILINE)[0]
    for name, number in constants(f"#define {block}").items():
        if name.startswith(prefix):
            yield driver, DRIVER_NUMBERS.start + number, name.replace("DRM_", "DRM_IOCTL_", 1)


def header_rows(directory: Path) -> Iterator[Row]:
    yield from macro_rows(CORE, read_header(directory / "drm.h"))
    for path in sorted(directory.glob("*_drm.h")):
        stem = path.name.removesuffix("_drm.h")
        driver, text = DRIVER_OF_HEADER.get(stem, stem), read_header(path)
        yield from macro_rows(driver, text)
        if driver in BARE_PREFIXES:
            yield from bare_rows(driver, text)


def kfd_rows(path: str) -> Iterator[Row]:
    pattern = r"^#\s*define\s+(AMDKFD_IOC_\w+)\s+AMDKFD_IO[WR]*\s*\(\s*(0x[0-9a-fA-F]+)"
    for name, number in re.findall(pattern, read_header(Path(path)) if path else "", re.MULTILINE):
        yield "/dev/kfd", int(number, 0), name


def extra_rows(path: Path) -> Iterator[Row]:
    for line in re.sub(r"\n[ \t]+", " ", path.read_text(encoding="utf-8")).splitlines():
        if line and not line.startswith("#"):
            driver, prefix, first, *names = line.split()
            for number, name in enumerate(names, int(first, 0)):
                yield CORE if driver == "-" else driver, number, prefix + name


def main() -> None:
    table: dict[tuple[str, int], str] = {}
    libdrm, kfd, *lists = sys.argv[1:]
    listed = [row for path in lists for row in extra_rows(Path(path))]
    for driver, number, name in [*header_rows(Path(libdrm)), *kfd_rows(kfd), *listed]:
        if driver.startswith("/dev/") or (driver == CORE) != (number in DRIVER_NUMBERS):
            # A later name for a number is a variant with a larger argument.
            table.setdefault((driver, number), name)
    for (driver, number), name in sorted(table.items()):
        print(f'{{ "{driver}", 0x{number:02X}, "{name}" }},')


if __name__ == "__main__":
    main()
