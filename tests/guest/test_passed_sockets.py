"""Before Linux 6.16, a daemon cannot refuse a descriptor that is passed over a Unix socket."""

import platform
import socket
import struct
from contextlib import suppress

import pytest


def lingering(listener):
    """Closing it waits an hour for a peer that never reads."""
    peer = socket.create_connection(listener.getsockname())
    peer.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            peer.send(bytes(65536))
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
    return peer


@pytest.mark.parametrize("suffix, kind", [
    ("", socket.SOCK_STREAM), (".shim", socket.SOCK_SEQPACKET)], ids=["HTTP", "shims"])
def test_a_lingering_socket_does_not_hold_up_the_daemon(daemon, suffix, kind):
    with socket.create_server(("127.0.0.1", 0)) as listener, \
            socket.socket(socket.AF_UNIX, kind) as peer:
        # So that the daemon's is the last reference. A shim's second message is never read.
        daemon.pause()
        peer.connect(f"{daemon.socket}{suffix}")
        refused = 0
        for _ in range(2):
            with lingering(listener) as passed:
                try:
                    socket.send_fds(peer, [b"G"], [passed.fileno()])
                except PermissionError:
                    refused += 1
                    passed.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
        daemon.resume()
        assert refused == 2 * ([int(n) for n in platform.release().split(".")[:2]] >= [6, 16])
        assert daemon.fresh_snapshot()["schema"] == 1
