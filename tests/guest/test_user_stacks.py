"""The stacks of hitches that need a real driver, a slow disk or Yama."""

from pathlib import Path

import pytest

from harness import PROGRAMS
from stack_harm import check_unharmed
from stack_planting import GAMES, Played, as_user, plan, play

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
USER = 4001
DISK_WAYS = ["fdatasync", "file_read", "major_fault"]


def play_game(daemon, game, ways, delay_ms):
    return play(daemon, PROGRAMS / game, "vgem", "/dev/vdb", *plan(ways, delay_ms, seed=1),
                LP_NATIVE_VECTOR_WIDTH=128)


@pytest.fixture
def yama():
    before = YAMA.read_text()
    yield YAMA.write_text
    YAMA.write_text(before)


@pytest.mark.once
def test_a_driver_stall_is_placed(daemon):
    assert play_game(daemon, "game", ["driver_stall"], 2000).wrong() == []


@pytest.mark.alone
@pytest.mark.once
def test_driver_stalls_and_a_slow_disk_with_and_without_frame_pointers(daemon):
    played = sum((play_game(daemon, game, 7 * ["driver_stall"] + DISK_WAYS, 300) for game in GAMES),
                 Played([]))
    assert len(played.wrong()) <= 1, played.wrong()
    assert {played.hitch(way)["state"] for way in DISK_WAYS} == {"disk_io"}
    assert played.hitch("fdatasync")["cause"] == "disk_io"


@pytest.mark.once
@pytest.mark.parametrize("before", [
    ["sh", "-c", '"$@"; exit', "launcher"], pytest.param(["-q"], marks=pytest.mark.wide),
], ids=["script", "quiet"])
def test_yama_lets_a_user_sample_their_own_run(daemon, scratch, yama, before):
    yama("1")
    daemon.socket.parent.chmod(0o755)
    played = play(daemon, *before, scratch / "c-game", *plan(["cpu", "mutex"], 1000),
                  gpactl=as_user(USER, scratch))
    assert played.wrong() == []


@pytest.mark.wide
@pytest.mark.once
def test_a_stricter_yama_is_given_as_the_reason(daemon, scratch, yama):
    yama("2")
    daemon.socket.parent.chmod(0o755)
    hitch = play(daemon, scratch / "c-game", *plan(["cpu"], 1000),
                 gpactl=as_user(USER, scratch)).hitch("cpu")
    assert (hitch["stack"], hitch["no_stack"]["reason"]) == (None, "not_allowed")


@pytest.mark.wide
def test_no_call_is_cut_short_on_this_kernel(daemon):
    check_unharmed(daemon, "fragile", times=1, delay_ms=300)
