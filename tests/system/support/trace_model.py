"""Reads a Chrome trace by Perfetto's rules, and fails on any event that Perfetto would drop."""

import json
from collections import defaultdict


class Trace:
    """Slices have their `track`, `process` and `parent`. An arrow is a kind and two slices."""

    def __init__(self, text):
        events = json.loads(text)["traceEvents"]
        self.names = {event["tid"] or (event["pid"],): event["args"]["name"]
                      for event in events if event["ph"] == "M"}
        self.slices, self.arrows = [], []
        self.stacks, self.begun = defaultdict(list), {}
        for event in sorted((event for event in events if event["ph"] not in "MC"),
                            key=lambda event: (event["ts"], -event.get("dur", 0))):
            event |= {"track": self.names.get(event["tid"]),
                      "process": self.names.get((event["pid"],))}
            (self.add_slice if event["ph"] in "Xi" else self.add_half)(event)
        assert not self.begun

    def add_slice(self, event):
        stack = self.stacks[event["tid"]]
        event["end"] = event["ts"] + event.get("dur", 0)
        while stack and stack[-1]["end"] <= event["ts"]:
            stack.pop()
        assert not stack or event["end"] <= stack[-1]["end"], (event, stack[-1])
        event["parent"] = stack[-1] if stack else None
        stack.append(event)
        self.slices.append(event)

    def add_half(self, event):
        key = event["cat"], event["name"], event["id"]
        if event["ph"] in "sf":
            event["slice"] = self.stacks[event["tid"]][-1]
            assert event["ts"] < event["slice"]["end"]
        if event["ph"] in "sb":
            assert self.begun.setdefault(key, event) is event
        elif event["ph"] == "e":
            self.slices.append(self.begun.pop(key) | {"end": event["ts"]})
        else:
            assert event["bp"] == "e"
            self.arrows.append((event["cat"], self.begun.pop(key)["slice"], event["slice"]))

    def of(self, *categories):
        return [event for event in self.slices if event["cat"] in categories]
