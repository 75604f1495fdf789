"""Help, manuals and './dev run', as a newcomer meets them."""

import re
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, run

pytestmark = pytest.mark.once


@pytest.mark.parametrize("manual", ["gpad.8", "gpastat.1", "gpactl.1"])
def test_help_and_manual_name_the_same_options(manual):
    program = Path(manual).stem
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", run(BUILD / program, "--version").stdout)
    done = run(BUILD / program, "--help")
    assert done.returncode == 0 and max(map(len, done.stdout.splitlines())) <= 80
    text = (SOURCE / "man" / manual).read_text().replace("\\-", "-")
    tags = "\n".join(re.findall(r"^\.TP\n(.*)", text, re.MULTILINE))
    assert set(re.findall(r"--[a-z-]+", done.stdout)) == set(re.findall(r"--[a-z-]+", tags))


def test_the_demonstration_shows_a_frame_rate_and_cleans_up(scratch):
    done = run(SOURCE / "tools/demo.sh", "gears", DISPLAY=None, TMPDIR=scratch)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.splitlines() if re.match(r" *\d+ ", line)]
    assert [row[-1] for row in rows] == ["glxgears"] * 5
    assert all(float(row[6]) > 0 for row in rows)
    assert not Path(f"/proc/{rows[0][0]}").exists() and list(scratch.iterdir()) == []
