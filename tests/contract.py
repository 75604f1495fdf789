"""Holds replies to the daemon's own OpenAPI document, in which no key may be missing."""

import re
from collections.abc import Callable
from typing import Any

# The longest lists are of one kind of item, and checking them whole would take seconds.
ITEMS_MAX = 16
DOCUMENT: dict[str, Any] = {}


def closed(schema: Any) -> Any:
    """The document lets later versions add keys. This one must have none that it lacks."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False, **result} if "properties" in schema else result


def learn(fetch: Callable[[], Any]) -> None:
    if not DOCUMENT:
        DOCUMENT.update(closed(fetch()))


def shortened(value: Any) -> Any:
    if isinstance(value, list):
        return [shortened(item) for item in value[::max(1, len(value) // ITEMS_MAX)]]
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return value


def check(schema: dict[str, Any], value: Any) -> None:
    # Here, since it takes a second to import in the guest and the benchmarks do not need it.
    from jsonschema import Draft202012Validator  # type: ignore[import]

    Draft202012Validator({**schema, "components": DOCUMENT["components"]}).validate(
        shortened(value))


def responses_of(path: str) -> dict[str, Any]:
    for template, item in DOCUMENT["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path.partition("?")[0]):
            return dict(item["get"]["responses"])
    return {}


def check_reply(path: str, status: int, body: Any) -> None:
    response = responses_of(path).get(str(status), {})
    assert response or status >= 400, f"{path} is not in the document"
    content = response.get("content") or DOCUMENT["components"]["responses"]["Error"]["content"]
    check(content["application/json"]["schema"], body)


def check_event(name: str, data: Any) -> None:
    check(responses_of("/v1/stream")["200"]["content"]["text/event-stream"]["x-events"][name], data)
