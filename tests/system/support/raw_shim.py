"""The shim's end of its protocol, spoken from the layout in common/protocol/shim.h."""

import socket
import struct
import time

from harness import TIMEOUT_S

MAGIC = 0x44415047
VERSION = 7
ACCEPTED, REFUSED_PROTOCOL, REFUSED_BUSY = 0, 1, 2
RECORD_SIZE, BATCH_RECORDS = 168, 95
FRAME, GPU_RESULT, CALLS = 0, 1, 2


def hello(magic=MAGIC, version=VERSION, instance=1, boottime_ns=None, name=b"claimed"):
    if boottime_ns is None:
        boottime_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    return struct.pack("=II8xQQ16s8x", magic, version, instance, boottime_ns, name)


def record(kind, body):
    return (struct.pack("=HH", kind, 4 + len(body)) + body).ljust(RECORD_SIZE, b"\0")


def frame_at(number, start_ns, swap_ns, end_ns, renderer=0, counts=b""):
    return record(FRAME, struct.pack("=II3xB4Q16x80s24x", 1, 1, renderer, number, start_ns,
                                     swap_ns, end_ns, counts))


def frame(number, **more):
    """Each takes 10 ms, of which 1 ms is the swap."""
    end_ns = number * 10**7
    return frame_at(number, end_ns - 10**7, end_ns - 10**6, end_ns, **more)


def batch(*frames):
    return struct.pack("=II", 1, len(frames)) + b"".join(frames)


def open_shim(daemon):
    peer = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    peer.settimeout(TIMEOUT_S)
    peer.connect(f"{daemon.socket}.shim")
    return peer


def welcome(peer):
    """The daemon's status and version, and the ring's file."""
    data, fds, _, _ = socket.recv_fds(peer, 64, 1)
    magic, version, status = struct.unpack("=III", data)
    assert magic == MAGIC
    return status, version, open(fds[0], "r+b") if fds else None
