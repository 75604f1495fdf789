"""The completions in bash, zsh and fish, held against what the programs say of themselves."""

import os
import re

import pytest

import shells
from harness import BUILD, run

pytestmark = pytest.mark.once


@pytest.fixture(scope="module", params=["bash", "zsh", "fish"])
def complete(request, tmp_path_factory):
    """Gives what a line's last word can become, in a directory with a file and a folder."""
    directory = tmp_path_factory.mktemp("work")
    (directory / "zz-folder").mkdir()
    (directory / "zz-file").touch()
    shell = shells.start(request.param, tmp_path_factory.mktemp("home"), directory)
    yield lambda line: {match.rstrip("=/") for match in shell.complete(line)}
    shell.close()


def help_of(command):
    program, *words = command.split()
    return run(BUILD / program, *words, "--help").stdout


def gpactl_commands():
    return re.findall(r"^  ([a-z]+) ", help_of("gpactl"), re.MULTILINE)


def test_gpactls_commands(complete):
    assert complete("gpactl ") == set(gpactl_commands()) > {"run", "doctor"}


def test_each_command_offers_the_options_in_its_help(complete):
    for command in "gpad", "gpastat", "gpactl", *(f"gpactl {name}" for name in gpactl_commands()):
        shown = re.findall(r"^  (?:-\w,|   ) (--[a-z0-9-]+)", help_of(command), re.MULTILINE)
        assert complete(f"{command} --") == set(shown), command


def test_values_that_are_one_of_a_few(complete):
    assert complete("gpad --uprobes ") == {"on", "off"}
    assert complete("gpad --verbose --uprobes=of") == {"--uprobes=off"}
    assert complete("gpactl export -f ") == {"perfetto", "folded", "presentmon", "mangohud"}
    assert complete("gpastat --show gpus,h") == {"gpus,host"}
    for option in "--group-by", "--show":
        offered = complete(f"gpastat {option} ")
        described = re.search(rf"{option} [A-Z]+(.*?)\n +-", help_of("gpastat"), re.DOTALL)[1]
        assert len(offered) >= 4 and offered <= set(re.findall(r"\w+", described))


def test_columns_users_and_pids(complete):
    columns = complete("gpastat --sort ")
    assert {"busy_percent", "pid", "vram_used_bytes"} < columns
    assert columns < set(run(BUILD / "gpastat", "--list-columns").stdout.split())
    assert all(re.fullmatch("[a-z0-9_.]+", column) for column in columns)
    assert complete("gpastat -o pid,rss_") == {"pid,rss_bytes"}
    assert "root" in complete("gpastat --user roo")
    assert str(os.getpid()) in complete("gpactl record --pid ")
    assert str(os.getpid()) in complete("gpactl measure ")


@pytest.mark.parametrize("line, wanted", [
    ("gpad --config zz", {"zz-file", "zz-folder"}),
    ("gpad --root zz", {"zz-folder"}),
    ("gpad --interval zz", set()),
    ("gpastat zz", set()),
    ("gpactl doctor zz", set()),
    ("gpactl compare --json zz-file zz-fi", {"zz-file"}),
    ("gpactl record -o zz-fi", {"zz-file"})])
def test_paths_only_where_one_belongs(complete, line, wanted):
    assert complete(line) == wanted


@pytest.mark.parametrize("start", [
    "gpactl run", "gpactl run -q --calls out --", "gpactl record --output=out -d 5"])
def test_a_program_that_is_run_completes_for_itself(complete, start):
    assert "gpastat" in complete(f"{start} gpast")
    assert complete(f"{start} gpastat --list-c") == {"--list-columns"}
    assert complete(f"{start} gpad --uprobes ") == {"on", "off"}
