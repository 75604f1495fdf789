"""Loads the test GPU, the stand-ins for NVIDIA's modules and the real amdgpu, and uses them."""

import ctypes
import fcntl
import json
import os
import re
import stat
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import PROGRAMS, run, wait_for

GPU_JOBS = PROGRAMS / "gpu-jobs"
TEST_GPU = Path("/sys/devices/platform/test_gpu")
# Each node's name in /proc/devices, and its minor. NVIDIA's modules leave making them to a program.
NODES = {"nvidia": {"/dev/nvidiactl": ("nvidiactl", 255), "/dev/nvidia0": ("nvidia", 0)},
         "nvidia_uvm": {"/dev/nvidia-uvm": ("nvidia-uvm", 0)}}
NV_ESC_RM_CONTROL, NV_ESC_IOCTL_XFER_CMD = 0x2A, 211


def is_loaded(module: str) -> bool:
    return Path("/sys/module", module).exists()


def load(module: str, **parameters: int) -> None:
    done = run("modprobe", "--first-time", module,
               *(f"{name}={value}" for name, value in parameters.items()))
    assert done.returncode == 0, done.stderr
    for node, (name, minor) in NODES.get(module, {}).items():
        [major] = re.findall(rf"(\d+) {name}\n", Path("/proc/devices").read_text())
        os.mknod(node, stat.S_IFCHR, os.makedev(int(major), minor))
        os.chmod(node, 0o666)
    if module == "amdgpu":
        load("kfd_gpu_node")


def unload(module: str) -> None:
    """What it depends on stays.

    Its last file may be closed a moment late, and the kernel holds it as it adds a kprobe.
    """
    if module == "amdgpu":
        unload("kfd_gpu_node")
    if is_loaded(module):
        wait_for(lambda: run("rmmod", module).returncode == 0, f"{module} to have no user")
    for node in NODES.get(module, {}):
        Path(node).unlink(missing_ok=True)


@contextmanager
def loaded(module: str, **parameters: int) -> Iterator[None]:
    load(module, **parameters)
    try:
        yield
    finally:
        unload(module)


def node_of_test_gpu(kind: str = "render") -> str:
    return f"/dev/dri/{next(TEST_GPU.glob(f'drm/{kind}*')).name}"


def step_text(**settings: int | str) -> str:
    """A step for gpu-jobs, whose source lists the settings."""
    return " ".join(f"{key}={value}" for key, value in settings.items())


class GpuClient:
    """A running gpu-jobs, which has the test GPU open."""

    def __init__(self, process: "subprocess.Popen[str]", name: str) -> None:
        self.process, self.pid = process, process.pid
        self.run(name=name, count=0)

    def begin(self, **settings: int | str) -> None:
        print(step_text(**settings), file=self.process.stdin, flush=True)

    def result(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def run(self, **settings: int | str) -> Any:
        self.begin(**settings)
        return self.result()

    def exit(self) -> None:
        self.process.communicate()
        assert self.process.returncode == 0


def nvidia_command(number: int, size: int) -> int:
    return 3 << 30 | size << 16 | ord("F") << 8 | number


def nvidia_ioctl(fd: Any, number: int = NV_ESC_RM_CONTROL, sleep_us: int = 0,
                 wrapped: bool = False) -> None:
    argument = ctypes.create_string_buffer(struct.pack("Q", sleep_us), 32)
    if wrapped:
        transfer = struct.pack("IIQ", number, len(argument), ctypes.addressof(argument))
        fcntl.ioctl(fd, nvidia_command(NV_ESC_IOCTL_XFER_CMD, len(transfer)), bytearray(transfer))
    else:
        fcntl.ioctl(fd, nvidia_command(number, len(argument)), argument)


def uvm_ioctl(fd: Any, number: int, sleep_us: int = 0) -> None:
    fcntl.ioctl(fd, number, bytearray(struct.pack("Q", sleep_us)))
