"""The installed unit under a real systemd."""

import json
import shutil
import urllib.request
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, Daemon, drawn_in, run

pytestmark = pytest.mark.systemd


def systemctl(*arguments):
    done = run("systemctl", *arguments)
    assert done.returncode == 0, done.stderr + run("journalctl", "-u", "gpad").stdout
    return done.stdout.strip()


def test_the_service_serves_everyone_and_stops_cleanly():
    shutil.copytree(BUILD / "stage", "/", dirs_exist_ok=True)
    systemctl("daemon-reload")
    systemctl("start", "gpad")
    assert systemctl("show", "-P", "Type", "gpad") == "notify"

    # With Type=notify it must be answering by the time that the start returns.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert json.load(opener.open("http://127.0.0.1:7472/v1/snapshot"))["interval_ms"] == 1000

    done = run("gpactl", "run", "--", "sh", "-c", 'echo $$; exec "$@" >/dev/null', "sh",
               PROGRAMS / "scene", "--api", "gbm", "--pace", "10", "20:driver:80")
    daemon, pid = Daemon(Path("/run/gpad")), int(done.stdout)
    assert (done.returncode, drawn_in(done.stderr)) == (0, {pid: 30})
    assert daemon.get("/v1/snapshot")["sources"]["uprobe"]["state"] == "ok"
    daemon.await_exit(pid)
    assert daemon.hitches(pid)[20]["cause"] == "drm_ioctl"
    as_nobody = run("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "gpastat",
                    "--hitches", "1", "1")
    assert "DRM_IOCTL_VIRTGPU_WAIT" in as_nobody.stdout

    holder = run("systemd-run", "--unit=render", "--uid=nobody", "--property=Type=exec",
                 "--property=StandardInput=file:/dev/dri/renderD129", "sleep", "1000")
    assert holder.returncode == 0, holder.stderr
    daemon.await_process(int(systemctl("show", "-P", "MainPID", "render")),
                         lambda p: (p["unit"], p["user"]) == ("render.service", "nobody"))
    assert daemon.get("/v1/snapshot")["sources"]["clients"]["state"] == "ok"

    systemctl("stop", "gpad")
    assert systemctl("show", "-P", "Result", "gpad") == "success"
    assert not daemon.socket.exists()
