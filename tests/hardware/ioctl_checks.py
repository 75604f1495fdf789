"""Makes a known number of harmless ioctls on the vendors' own nodes, and compares gpad's counts."""

from __future__ import annotations

import os
import sys
from typing import Iterator

from findings import Finding, judge
from installation import Installation, wait_for

CALLS = 100
# Each only asks for a version or a capability. NVIDIA's first byte selects the query.
QUERIES = [("/dev/nvidiactl", "NV_ESC_CHECK_VERSION_STR", 0xC04846D2),
           ("/dev/nvidia-uvm", "UVM_PAGEABLE_MEM_ACCESS", 39),
           ("/dev/kfd", "AMDKFD_IOC_GET_VERSION", 0x80084B01)]
CALLER = """
import ctypes, os, sys
fd = os.open(sys.argv[1], os.O_RDWR)
for _ in range(int(sys.argv[3])):
    ctypes.CDLL(None).ioctl(fd, ctypes.c_ulong(int(sys.argv[2])),
                            ctypes.create_string_buffer(b"2", 128))
"""


def check_node(gpad: Installation, node: str, name: str, command: int) -> Finding:
    with gpad.start([sys.executable, "-Sc", CALLER, node, str(command), str(CALLS)]) as load:
        load.process.wait()
        load.lines()
    sample = gpad.get("/v1/snapshot")["sample"]

    def is_sampled() -> bool:
        return bool(gpad.get("/v1/snapshot")["sample"] >= sample + 2)
    wait_for(is_sampled, "a sample")
    ioctls = gpad.get(f"/v1/processes/{load.pid}").get("process", {}).get("ioctls") or []
    ours = ", ".join(f"{ioctl['count']} {ioctl['name']}" for ioctl in ioctls)
    expected = f"{CALLS} {name}"
    return judge(f"ioctls on {node}", ours == expected, ours or "none", expected)


def check_ioctls(gpad: Installation) -> Iterator[Finding]:
    """Without eBPF there are no rows, and the source's own row says why."""
    if gpad.get("/v1/snapshot")["sources"]["bpf"]["state"] == "unavailable":
        return
    for node, name, command in QUERIES:
        if os.access(node, os.R_OK | os.W_OK):
            yield check_node(gpad, node, name, command)
