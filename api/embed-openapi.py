"""Merges the parts of the OpenAPI document, and prints it as a C string."""

import json
import sys
from pathlib import Path
from typing import Any

LINE_LENGTH = 80


def merge(whole: dict[str, Any], part: dict[str, Any]) -> None:
    for key, value in part.items():
        if key not in whole:
            whole[key] = value
        elif key in ("paths", "components", "schemas"):
            merge(whole[key], value)
        else:
            sys.exit(f"'{key}' is in two parts of the OpenAPI document")


def main() -> None:
    document: dict[str, Any] = {}
    for name in sys.argv[1:]:
        merge(document, json.loads(Path(name).read_text(encoding="utf-8")))
    text = json.dumps(document, separators=(",", ":"))
    print("static const char openapi_text[] =")
    for start in range(0, len(text), LINE_LENGTH):
        print("\t" + json.dumps(text[start:start + LINE_LENGTH]))
    print("\t;")


if __name__ == "__main__":
    main()
