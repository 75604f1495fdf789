"""Takes the guest's GPU away and brings it back. It renumbers the nodes, so it runs last."""

from pathlib import Path

from harness import PROGRAMS

DRIVER = Path("/sys/bus/virtio/drivers/virtio_gpu")


def drivers(snapshot):
    return sorted(gpu["driver"] for gpu in snapshot["gpus"])


def test_unbinding_and_binding_a_driver(daemon, spawn):
    [device] = [path.name for path in DRIVER.glob("virtio*")]
    holder = spawn("sh", "-c", "exec 7</dev/dri/renderD128; echo; read -r end")
    holder.stdout.readline()
    before = daemon.await_snapshot(lambda snapshot: snapshot["processes"])
    [gpu_id] = [gpu["id"] for gpu in before["processes"][0]["gpus"]]

    for _ in range(2):
        (DRIVER / "unbind").write_text(device)
        gone = daemon.await_snapshot(lambda snapshot: drivers(snapshot) == ["vgem"])
        assert holder.pid not in [process["pid"] for process in gone["processes"]]

        (DRIVER / "bind").write_text(device)
        back = daemon.await_snapshot(lambda snapshot: drivers(snapshot) == ["vgem", "virtio_gpu"])
        [node] = (DRIVER / device).resolve().parent.glob("drm/renderD*")
        client = spawn("sh", "-c", f"exec {PROGRAMS}/drm-calls burst /dev/dri/{node.name} 9999 100")
        process = daemon.await_process(client.pid, lambda p: p["ioctls"] and p["gpus"][0]["client_count"])
        assert [gpu["id"] for gpu in process["gpus"]] == [gpu_id]
        assert gpu_id in [gpu["id"] for gpu in back["gpus"]]
        client.kill()
        client.wait()
    assert len(list(Path(f"/proc/{daemon.pid}/task").iterdir())) == 4
