"""The server behind the dashboard: the daemon's files, and who gets into 'gpactl web'."""

import http.client
import io
import json
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image

from harness import BUILD, PROGRAMS, SOURCE, TIMEOUT_S, environment, run, wait_for
from job_recordings import KERNEL, RIVAL, flip, job, jobs_line, vblank, vblanks_line
from run_files import STEADY, hitch_line, recording, report, saved

CAPTURE = SOURCE / "tests/fuzz/seeds/frame-file/version-1"


def fetch(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
    connection.request("GET" if body is None else "POST", path, body,
                       {name.replace("_", "-"): value for name, value in headers.items()})
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


class Web:
    def __init__(self, process):
        self.process = process
        self.read_link()
        self.base = fetch(self.port, self.link).headers["Location"]
        self.used_link = self.link
        self.read_link()

    def read_link(self):
        address = urlsplit(self.process.stdout.readline().strip())
        self.port, self.link = address.port, f"/?{address.query}"

    def fetch(self, route, body=None, **headers):
        return fetch(self.port, self.base + route, body, **headers)

    def call(self, name, /, **arguments):
        reply = self.fetch(f"call/{name}", json.dumps(arguments))
        assert reply.status == 200, reply.body
        is_json = reply.headers["Content-Type"] == "application/json"
        return json.loads(reply.body) if is_json else reply.body

    def begin(self, name, /, **arguments):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)
        connection.request("POST", f"{self.base}call/{name}", json.dumps(arguments))
        return connection

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(TIMEOUT_S) == 0


@pytest.fixture
def web(gpad, scratch, spawn):
    started = []

    def start(*arguments):
        started.append(Web(spawn(BUILD / "gpactl", "web", "-p0", "-o", scratch, *arguments,
                                 GPAD_SOCKET=gpad.socket, TMPDIR=scratch)))
        return started[-1]

    yield start
    for server in started:
        server.stop()


def test_the_daemon_serves_each_file_of_the_page_and_no_action(gpad):
    port = gpad.start("--listen", "127.0.0.1:0").port
    files = [path for ending in ("html", "js", "css", "svg")
             for path in (SOURCE / "web").rglob(f"*.{ending}")]
    assert len(files) > 40
    for path in files:
        assert fetch(port, f"/{path.relative_to(SOURCE / 'web')}").body == path.read_bytes()
    policy = fetch(port, "/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
    assert json.loads(fetch(port, "/session.json").body) == {"actions": False}
    assert fetch(port, "/call/override", "").status == 405
    assert fetch(port, "/", Host="rebound.example").status == 403


def test_with_a_token_the_page_is_open_and_the_data_is_not(gpad, scratch):
    token = saved(scratch / "token", "0123456789abcdef")
    token.chmod(0o600)
    port = gpad.start("--listen", "127.0.0.1:0", "--token-file", token).port
    assert [fetch(port, path).status for path in ("/", "/main.js", "/v1/snapshot", "/x.js")] == [
        200, 200, 401, 401]


def test_no_request_gets_in_without_the_token(web):
    server = web(CAPTURE)
    wrong = f"/{'0' * 32}/"
    for path in ["/", "/?token=", "/?token=x", server.used_link, "/main.js", "/session.json",
                 "/v1/snapshot", "//session.json", wrong, f"{server.base[:-2]}/",
                 f"/{server.link.partition('=')[2]}/"]:
        reply = fetch(server.port, path)
        assert reply.status == 403 and b"token" in reply.body, path
    assert fetch(server.port, f"{wrong}call/frame", '{"file":1}').status == 403
    assert server.fetch("session.json").status == 200
    listeners = Path("/proc/net/tcp").read_text()
    assert f"0100007F:{server.port:04X} 00000000:0000 0A" in listeners


@pytest.mark.parametrize("headers", [
    {"Origin": "http://elsewhere.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "rebound.example"}])
def test_no_request_gets_in_from_another_origin(web, headers):
    server = web(CAPTURE)
    for reply in (server.fetch("", **headers), server.fetch("call/frame", '{"file":1}', **headers),
                  fetch(server.port, server.link, **headers)):
        assert reply.status == 403 and "Access-Control-Allow-Origin" not in reply.headers
    # Neither a refused request nor a browser's prefetch has used up the link.
    assert fetch(server.port, server.link, Sec_Purpose="prefetch").status == 403
    assert fetch(server.port, server.link).headers["Location"] == server.base
    # As through a tunnel from another port.
    assert server.fetch("call/frame", '{"file":1}', Host="localhost:9",
                        Origin="http://localhost:9").status == 200


def test_a_bad_request_gets_its_cause(web, scratch):
    server = web(CAPTURE, saved(scratch / "run.gpad", recording(STEADY)))
    for route, body, status, cause in [
            ("call/frame", "{", 400, "JSON object"), ("call/frame", "[]", 400, "JSON object"),
            ("call/other", "{}", 404, "no such call"), ("main.js", "", 405, "method"),
            ("call/frame", '{"file":2}', 400, "an open capture"),
            ("call/outline", '{"file":"/etc/passwd"}', 400, "an open recording"),
            ("call/item", '{"file":1,"item":0}', 400, "'item'"),
            ("call/texture", '{"file":1,"item":1,"texture":99}', 400, "'texture'"),
            ("call/override", '{"pid":"--help"}', 400, "'pid'"),
            ("call/frame", " " * (8 << 20) + "{}", 413, "8 MiB"),
            ("files/3", None, 404, "no such file"), ("files/../../etc/passwd", None, 404, "file"),
            ("v1/stream", None, 404, "route"), ("v1/snapshot", None, 503, "no gpad"),
            ("x" * 1024, None, 414, "1024")]:
        reply = server.fetch(route, body)
        assert (route, reply.status) == (route, status)
        assert cause in json.loads(reply.body)["error"]["message"]


def test_what_cannot_be_served_is_said_at_the_start(scratch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, status, cause in [
                ([scratch / "none"], 1, "No such file"), ([scratch], 1, "not a regular file"),
                ([saved(scratch / "notes", "hello\n")], 1, "notes"),
                (["-o", scratch / "none", CAPTURE], 1, "cannot save files"),
                (["-p", "70000"], 2, "65535"),
                (["-p", str(taken.getsockname()[1]), CAPTURE], 1, "already in use")]:
            done = run(BUILD / "gpactl", "web", *arguments, GPAD_SOCKET=scratch / "no.sock")
            assert (done.returncode, done.stdout) == (status, "") and cause in done.stderr


def test_an_upload_is_read_by_its_name_and_leaves_no_file(web, scratch):
    server = web(CAPTURE)
    failure = json.loads(server.fetch("files?name=my%20notes%ff", "hello\n").body)["failure"]
    assert "my notes?" in failure and "/proc" not in failure
    file = json.loads(server.fetch("files?name=run.gpad", recording(STEADY)).body)["id"]
    page = server.call("process", file=file, pid=42, first=0)
    place = page["columns"].index("frame_time_us")
    assert [row[place] / 1000 for row in page["frames"]] == STEADY
    assert server.call("report", file=file, pid=42)["result"]["frames"]["count"] == len(STEADY)
    assert server.fetch(f"files/{file}").body.decode() == recording(STEADY)
    assert list(scratch.iterdir()) == []


def test_the_newest_capture_is_shown_as_its_check_read_it(web, scratch):
    paths = [saved(scratch / name, CAPTURE.read_bytes()) for name in ("older", "newest")]
    server = web(*paths)
    paths[1].unlink()
    assert [server.call("frame", file=file)["items"] for file in (1, 2)] == [
        report(CAPTURE)["items"]] * 2


def test_a_long_recordings_pages_have_each_frame_and_hitch_once(web, scratch):
    """The hitches are on both sides of the first page's end, and written ahead of their frames."""
    frames = "".join(f"frame 42,1,{n},{n * 10**6},1000000,90\n" for n in range(1, 250_011))
    hitches = "".join(hitch_line(n, 1000, "cpu") for n in (5, 250_000, 250_001))
    server = web(saved(scratch / "long.gpad", recording([], hitches + frames)))
    first = server.call("process", file=1, pid=42, first=0)
    pages = [first, server.call("process", file=1, pid=42, first=first["page_size"])]
    assert [row[1] for page in pages for row in page["frames"]] == list(range(1, 250_011))
    assert [hitch["frame"] for page in pages for hitch in page["hitches"]] == [5, 250_000, 250_001]


def test_a_captures_pictures_are_those_of_inspect(daemon, display, spawn, web, scratch):
    program = spawn(BUILD / "gpactl", "run", "-q", PROGRAMS / "tiles", "4",
                    GPAD_SOCKET=daemon.socket, DISPLAY=display)
    daemon.await_frames(program.pid, 2)
    server = web()
    file = server.call("capture", pid=program.pid, name="../a b")["result"]
    assert file["name"].startswith("_._a_b-")
    for item in (5, 2, 4):
        assert daemon.gpactl("inspect", scratch / file["name"], str(item), "-o",
                             scratch / str(item)).returncode == 0
        shown = server.call("target", file=file["id"], item=item, attachment=0, selection=[item])
        assert (Image.open(io.BytesIO(shown)).tobytes()
                == Image.open(scratch / f"{item}/highlight.png").tobytes())
    assert server.call("pick", file=1, item=5, attachment=0, x=170, y=10) == {"item": 3}
    assert len(server.call("buffer", file=1, item=2, buffer=0, offset=8)) == 24
    form = server.call("experiment", file=1, pid=program.pid, select=["2"], override="no-draw",
                       duration="100ms")
    assert b'"changed_item_count":1' in form and b'name="after.png"' in form
    assert "--filter" in server.call("experiment", file=1, pid=program.pid, select=["2"],
                                     filter="--help")["failure"]
    assert list(scratch.glob("gpactl-web-*")) == []
    idler = spawn("sleep", "1000")
    assert str(idler.pid) in server.call("capture", pid=idler.pid, name="refused")["failure"]
    assert list(scratch.glob("refused*")) == []


def test_a_jobs_reply_is_kept_for_other_pages_within_a_limit(web, scratch):
    server = web(saved(scratch / "run.gpad", recording(STEADY)))
    advice = server.call("report", file=1, pid=42, job={"id": "advice"})
    failure = server.call("report", file=1, pid=7, job={"id": "failed"})["failure"]
    for number in range(34):
        server.call("outline", file=1, job={"id": str(number)})
    jobs = json.loads(server.fetch("jobs").body)["jobs"]
    assert [job["id"] for job in jobs] == ["advice", "failed", *map(str, range(2, 34))]
    assert [job["failure"] for job in jobs[:2]] == [None, failure]
    assert server.call("await", id="advice") == advice
    assert server.call("await", id="failed") == {"failure": failure}
    assert server.call("job", id="failed") == {
        "name": "report", "details": {"file": 1, "pid": 7, "job": {"id": "failed"}}}
    assert "no longer kept" in server.call("await", id="0")["failure"]
    assert server.fetch("call/outline", '{"file":1,"job":{"id":"advice"}}').status == 400


@pytest.mark.once
@pytest.mark.wide
def test_a_job_runs_for_as_long_as_any_page_waits_for_it(daemon, spawn, web, scratch):
    def running():
        return {job["id"] for job in json.loads(server.fetch("jobs").body)["jobs"]
                if job["running"]}
    program = spawn(BUILD / "gpactl", "run", "-q", PROGRAMS / "swap-loop", "100000", "5", "5",
                    GPAD_SOCKET=daemon.socket)
    daemon.await_frames(program.pid, 2)
    server = web()
    pages = [server.begin("record", pid=program.pid, name=name, job={"id": name})
             for name in "abcd"]
    wait_for(lambda: len(running()) == 4, "four jobs")
    assert "4 jobs are running" in server.call("profile", pid=1, job={"id": "e"})["failure"]
    reloaded = server.begin("await", id="a")
    for page in pages:
        page.close()
    wait_for(lambda: running() == {"a"}, "the end of those that nobody waits for")
    server.call("stop", id="a")
    assert json.load(reloaded.getresponse())["result"]["name"].startswith("a-")
    assert [report(path)["complete"] for path in scratch.glob("*.gpad")] == [True] * 4


@pytest.mark.parametrize("ending", ["the page goes", "the server ends", "the server is killed"])
def test_a_recording_is_whole_however_it_ends(daemon, spawn, scratch, ending):
    program = spawn(BUILD / "gpactl", "run", "-q", PROGRAMS / "swap-loop", "100000", "5", "5",
                    GPAD_SOCKET=daemon.socket)
    daemon.await_frames(program.pid, 2)
    with subprocess.Popen([BUILD / "gpactl", "web", "-p0"], stdout=subprocess.PIPE, text=True,
                          cwd=scratch, env=environment(GPAD_SOCKET=daemon.socket)) as own:
        try:
            server = Web(own)
            connection = server.begin("record", pid=program.pid)
            [path] = wait_for(lambda: list(scratch.glob("*.gpad")), "the file")
            wait_for(lambda: b"\nframe " in path.read_bytes(), "a frame")
            {"the page goes": connection.close, "the server ends": server.stop,
             "the server is killed": own.kill}[ending]()
            wait_for(lambda: b"\nend " in path.read_bytes(), "the recording's end")
            assert report(path)["complete"]
        finally:
            own.kill()


def test_the_page_gets_the_jobs_and_vblanks_of_a_span(web, scratch):
    jobs = [job(1, 100, 150, 200), job(3, 400, 450, 900, **KERNEL),
            job(2, 300, 900, 1500, **RIVAL, depends_on=3), job(4, 1100, 1500, 1600)]
    events = [vblank(400, 1), flip(300, 600), vblank(700, 2), vblank(1001, 3)]
    many = jobs_line(*(job(n, 5000, 5000, 5001) for n in range(5, 1005))) * 21
    server = web(saved(scratch / "run", recording(
        STEADY, jobs_line(jobs[0]) + jobs_line(*jobs[1:]) + vblanks_line(*events) + many)))
    outline = server.call("outline", file=1)
    assert (outline["job_count"], outline["vblank_count"]) == (21004, 4)
    assert server.call("gpu-jobs", file=1, from_us=500, to_us=1000) == {
        "jobs": jobs[1:3], "vblanks": events[1:3], "more": False}
    whole = server.call("gpu-jobs", file=1, from_us=0, to_us=10**9)
    assert (len(whole["jobs"]), whole["more"]) == (20000, True)
    assert server.fetch("call/gpu-jobs", json.dumps({"file": 1, "from_us": 0})).status == 400
