"""Reads a daemon's /metrics, more strictly than Prometheus does."""

import json
import re
from collections.abc import Callable
from http.client import HTTPConnection

from harness import TIMEOUT_S, Daemon, UnixConnection, wait_for

LABEL = r'(\w+)=("(?:[^"\\\x00-\x1f\x7f-\x9f]|\\["\\])+")'
Series = tuple[str, frozenset[tuple[str, str]]]


class Metrics:
    def __init__(self, text: str) -> None:
        self.text = text
        self.types: dict[str, str] = {}
        self.values: dict[Series, float] = {}
        self.rising: dict[Series, float] = {}
        family = ""
        for line in text.removesuffix("\n").split("\n"):
            if line.startswith("# TYPE"):
                family, kind = line.split()[2:]
                assert family not in self.types, f"{family} comes in two pieces"
                self.types[family] = kind
            elif not line.startswith("# HELP"):
                self.add(family, line)

    def add(self, family: str, line: str) -> None:
        match = re.fullmatch(rf"({family}(?:_bucket|_sum|_count)?)(\{{(?:{LABEL},?)+\}})? (\S+)",
                             line)
        assert match, line
        labels = {name: json.loads(value) for name, value in re.findall(LABEL, match[2] or "")}
        series = match[1], frozenset(labels.items())
        assert series not in self.values, f"a second {line}"
        self.values[series] = float(match[5])
        if self.types[family] != "gauge":
            self.rising[series] = self.values[series]

    def by(self, metric: str, label: str, **wanted: str) -> dict[str, float]:
        """The sums for each value of a label, over the series with the wanted labels."""
        sums: dict[str, float] = {}
        for (name, labels), value in self.values.items():
            if name == metric and labels >= set(wanted.items()):
                key = dict(labels).get(label, "")
                sums[key] = sums.get(key, 0) + value
        return sums

    def sum(self, metric: str, **wanted: str) -> float | None:
        return self.by(metric, "", **wanted).get("")


def scrape(daemon: Daemon, on_port: bool = False) -> Metrics:
    connection = (HTTPConnection("127.0.0.1", daemon.port, timeout=TIMEOUT_S) if on_port
                  else UnixConnection(daemon.socket))
    try:
        connection.request("GET", "/metrics")
        reply = connection.getresponse()
        assert reply.status == 200
        assert reply.getheader("Content-Type", "").startswith("text/plain; version=0.0.4")
        return Metrics(reply.read().decode())
    finally:
        connection.close()


def await_metrics(daemon: Daemon, test: Callable[[Metrics], object]) -> Metrics:
    def probe() -> Metrics | None:
        metrics = scrape(daemon)
        return metrics if test(metrics) else None
    return wait_for(probe, "metrics")
