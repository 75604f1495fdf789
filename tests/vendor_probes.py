"""Makes ioctls on the vendors' nodes, and looks at the probes that gpad has on their drivers."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from gpu_modules import NV_ESC_RM_CONTROL, load, nvidia_command
from harness import PROGRAMS, run, wait_for

CALLS = PROGRAMS / "vendor-calls"
CTL, GPU, UVM, KFD = "/dev/nvidiactl", "/dev/nvidia0", "/dev/nvidia-uvm", "/dev/kfd"
CONTROL, CONTROL_NAME = nvidia_command(NV_ESC_RM_CONTROL, 32), "NV_ESC_RM_CONTROL"
UVM_MIGRATE = 51
IOCTL_FUNCTIONS = {"nvidia": "nvidia_unlocked_ioctl", "nvidia_uvm": "uvm_unlocked_ioctl_entry",
                   "amdgpu": "kfd_ioctl"}
DEBUGFS = Path("/run/debugfs")

# A node, a command and so on, as tests/programs/vendors/vendor-calls.c lists them.
Step = tuple[object, ...]


def kprobes() -> str:
    """The kernel's own list, those on a module that has gone included."""
    if not DEBUGFS.exists():
        DEBUGFS.mkdir()
        run("mount", "-t", "debugfs", "none", DEBUGFS).check_returncode()
    return (DEBUGFS / "kprobes/list").read_text()


def await_probes(module: str) -> None:
    """The probe on the function's entry is attached last."""
    entry = rf" k +{IOCTL_FUNCTIONS[module]}\+0x[04] +{module} (?!.*(GONE|DISABLED))"
    wait_for(lambda: re.search(entry, kprobes()), f"the probes on {module}")


def await_no_probes() -> None:
    wait_for(lambda: not kprobes(), "the probes to be removed")


def load_probed(module: str) -> None:
    load(module)
    await_probes(module)


def step(*fields: object) -> str:
    return ":".join(map(str, fields))


def calls(*steps: Step, threads: int = 0, program: Path = CALLS) -> int:
    """Returns the pid of the program that has made them."""
    with subprocess.Popen([program, str(threads), *(step(*each) for each in steps)]) as process:
        assert process.wait() == 0
        return process.pid


def traced_calls(scratch: Path, *steps: Step) -> tuple[int, Counter[int]]:
    """Returns the pid, and how often strace saw each command."""
    run("strace", "-f", "-X", "raw", "-e", "trace=ioctl", "-o", scratch / "trace", CALLS, "0",
        *(step(*each) for each in steps)).check_returncode()
    found = re.findall(r"^(\d+) +ioctl\(\d+, (\w+)", (scratch / "trace").read_text(), re.MULTILINE)
    return int(found[0][0]), Counter(int(command, 0) for _, command in found)


def counts(process: Any) -> dict[str, int]:
    return {ioctl["name"]: ioctl["count"] for ioctl in process["ioctls"]}


def kprobe_process_of(pid: int) -> int:
    [child] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(child)
