"""gpad --root: the project's own small trees, and captures of real machines where present."""

import os
import re
import shutil
import tarfile

import pytest

from harness import SOURCE, wait_for

CAPTURES = SOURCE.parent / "shared/captures.tar.gz"
GPU_KEYS = {"id", "card", "driver", "name", "state", "age_ms", "busy_percent", "clock_mhz",
            "clock_max_mhz", "memory_clock_mhz", "power_w", "power_cap_w", "temperature_c",
            "fan_rpm", "vram_used_bytes", "vram_total_bytes", "throttle"}
# For each of our keys, the lines of a capture's expected.txt to take it from, best first.
EXPECTED = {
    "busy_percent": ["busy"], "clock_mhz": ["hwmon.freq1_input"],
    "clock_max_mhz": ["dpm.sclk.highest"],
    "memory_clock_mhz": ["hwmon.freq2_input", "dpm.mclk.starred"],
    "power_w": ["hwmon.power1_average"], "power_cap_w": ["hwmon.power1_cap"],
    "temperature_c": ["hwmon.temp1_input"], "fan_rpm": ["hwmon.fan1_input"],
    "vram_used_bytes": ["vram_used"], "vram_total_bytes": ["vram_total"],
}


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    if not CAPTURES.exists():
        pytest.skip("no captures of real GPUs: ../shared/captures.tar.gz is not there")
    directory = tmp_path_factory.mktemp("captures")
    with tarfile.open(CAPTURES) as archive:
        archive.extractall(directory)
    return directory / "captures"


def add_gpu(root, card, slot, files):
    device = root / "sys/devices" / slot
    for name, value in {"uevent": f"PCI_SLOT_NAME={slot}", **files}.items():
        (device / name).parent.mkdir(parents=True, exist_ok=True)
        (device / name).write_text(f"{value}\n")
    (device / "driver").symlink_to("../../bus/pci/drivers/amdgpu")
    (device / "drm" / card).mkdir(parents=True)
    (device / "drm" / card / "device").symlink_to(f"../../../{slot}")
    (root / "sys/class/drm").mkdir(parents=True, exist_ok=True)
    (root / "sys/class/drm" / card).symlink_to(f"../../devices/{slot}/drm/{card}")
    return device


@pytest.mark.parametrize("name", [
    "amd-rx6900xt", "amd-rx7600s", "amd-rx9070", "amd-vega56", "amd-apu-phoenix",
    "amd-apu-strixpoint", "nouveau-desktop", "nvidia-rtx4080"])
def test_a_capture_gives_its_expected_values(gpad, captures, name):
    text = (captures / name / "expected.txt").read_text()
    expected = dict(re.findall(r"^(\S+) = (?!absent)(\S+)", text, re.MULTILINE))
    [gpu] = gpad.start("--root", captures / name).get("/v1/snapshot")["gpus"]
    assert [gpu[key] for key in ("id", "card", "driver")] == [
        expected[key] for key in ("pci_slot", "card", "driver")]
    for key, lines in EXPECTED.items():
        value = next((float(expected[line]) for line in lines if line in expected), None)
        assert (key, gpu[key]) == (key, value)


def test_a_display_controller_is_named_after_its_drm_driver(gpad, captures):
    [gpu] = gpad.start("--root", captures / "arm-msm8916-adreno").get("/v1/snapshot")["gpus"]
    assert (gpu["id"], gpu["driver"]) == ("1a01000.display-controller", "msm")


def test_readings_follow_the_files_and_unknown_is_null(gpad, scratch):
    device = add_gpu(scratch / "root", "card1", "0000:03:00.0", {
        "gpu_busy_percent": 40, "hwmon/hwmon2/power1_average": 32100000,
        "hwmon/hwmon2/temp1_input": 44000, "product_name": "Test \"card\""})
    daemon = gpad.start("--root", scratch / "root")
    snapshot = daemon.get("/v1/snapshot")
    [gpu] = snapshot["gpus"]
    assert set(gpu) == GPU_KEYS
    assert (gpu["busy_percent"], gpu["power_w"], gpu["clock_mhz"]) == (40, 32.1, None)
    assert (gpu["name"], gpu["state"]) == ('Test "card"', "active")
    assert snapshot["sources"]["sensors"] == {"state": "ok", "reason": None}
    assert re.search(r"0000:03:00.0 amdgpu active +40.0 +- +- 32.1W +44C", daemon.gpastat())

    (device / "gpu_busy_percent").write_text("77\n")
    wait_for(lambda: daemon.get("/v1/snapshot")["gpus"][0]["busy_percent"] == 77, "the new load")


def test_a_replay_has_no_ebpf_no_shims_and_nothing_of_this_machine(gpad, scratch):
    (scratch / "root").mkdir()
    snapshot = gpad.start("--root", scratch / "root").fresh_snapshot()
    assert {source["state"] for source in snapshot["sources"].values()} == {"unavailable"}
    assert "--root" in snapshot["sources"]["bpf"]["reason"]
    assert snapshot["host"]["memory"]["available_bytes"] is None
    assert not (scratch / "gpad.sock.shim").exists()


def test_a_gpu_can_come_and_go(gpad, scratch):
    root = scratch / "root"
    root.mkdir()
    daemon = gpad.start("--root", root)
    add_gpu(root, "card0", "0000:01:00.0", {"gpu_busy_percent": 5})
    wait_for(lambda: [g["busy_percent"] for g in daemon.get("/v1/snapshot")["gpus"]] == [5], "it")
    shutil.rmtree(root / "sys/class")
    assert daemon.fresh_snapshot()["gpus"] == []


def test_a_sensor_that_hangs_delays_nothing_else(gpad, scratch):
    root = scratch / "root"
    os.mkfifo(add_gpu(root, "card0", "0000:01:00.0", {}) / "gpu_busy_percent")
    healthy = add_gpu(root, "card1", "0000:02:00.0", {"gpu_busy_percent": 5})
    daemon = gpad.start("--root", root)
    (healthy / "gpu_busy_percent").write_text("6\n")
    wait_for(lambda: daemon.get("/v1/snapshot")["gpus"][1]["busy_percent"] == 6, "the other GPU")
    snapshot = daemon.fresh_snapshot()
    assert snapshot["gpus"][0]["busy_percent"] is None
    assert snapshot["sources"]["sensors"]["state"] == "partial"
    assert snapshot["losses"]["late_sensor_read_count"] >= 3
