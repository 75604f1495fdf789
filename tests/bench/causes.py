"""The confusion table of the causes of hitches. It runs in the guest."""

from collections import Counter

from harness import Daemon
from planting import CAUSES, each_cause, plant

SEEDS = 2, 3, 4


def confusion(daemon: Daemon) -> None:
    daemon.start("--interval", "1000")
    runs = [plant(daemon, "vgem", each_cause(10), seed) for seed in SEEDS]
    outcomes: Counter[tuple[str, str]] = sum((run.outcomes() for run in runs), Counter())
    found = [*CAUSES, "unknown", "missed"]
    print("| Planted |", " | ".join([*map(str, range(1, len(CAUSES) + 1)), *found[-2:]]), "|")
    print("| --- " * (len(found) + 1) + "|")
    for number, cause in enumerate(CAUSES, 1):
        print(f"| {number} `{cause}` |",
              " | ".join(str(outcomes[cause, other] or "") for other in found), "|")
    planted = sum(outcomes.values())
    others = sum(len(run.hitches.keys() - run.ways.keys()) for run in runs)
    print(f"{planted - sum(len(run.wrong()) for run in runs)} of {planted} have the right frame, "
          f"cause and detail; the target is 95 %. Of {others} other hitches, the program's own "
          f"clock does not bear out {sum(len(run.unfounded()) for run in runs)}.", flush=True)
