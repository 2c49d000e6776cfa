"""One boot: PID 1 of the lab machine's namespaces. Reads its job as JSON on stdin."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from disk import ENV
from platforms import METADATA_PORT, instance_id

STAGES = {
    "local": "init --local",
    "network": "init",
    "config": "modules --mode=config",
    "final": "modules --mode=final",
}


def serve_metadata(seed: dict[str, str]) -> None:
    """Answer as EC2's metadata service, on this namespace's loopback."""
    pages = {
        "meta-data": "instance-id\nlocal-hostname",
        "meta-data/instance-id": instance_id(seed),
        "meta-data/local-hostname": "db-01",
        "user-data": seed.get("user-data", ""),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = pages.get(self.path.strip("/").partition("/")[2])
            self.send_response(404 if page is None else 200)
            self.end_headers()
            self.wfile.write((page or "").encode())

        def log_message(self, *_: object) -> None:
            pass

    threading.Thread(
        target=ThreadingTCPServer(("127.0.0.1", METADATA_PORT), Handler).serve_forever, daemon=True
    ).start()


def enter(job: dict[str, Any]) -> None:
    """Give the disk its own /proc, /sys, /dev and /run, none of which reaches a real device, and move in."""
    root = job["root"]
    Path(job["run"], "cmdline").write_text(job["cmdline"] + "\n")
    subprocess.run(
        f"""set -e; cd {root}
        mount -t proc proc proc; mount --bind -o ro proc/sys proc/sys
        mount --bind {job["run"]}/cmdline proc/cmdline
        mount --bind {job["run"]} run; mkdir -p run/cloud-init run/out run/sshd
        mount -t tmpfs sysfs sys; mkdir -p sys/class/net sys/class/dmi/id
        mount -t tmpfs dev dev; ln -s /proc/self/fd dev/fd; mkdir dev/shm; touch dev/console
        for node in null zero random urandom; do touch dev/$node; mount --bind /dev/$node dev/$node; done""",
        shell=True,
        check=True,
    )
    os.chroot(root)
    os.chdir("/")
    subprocess.run(["ip", "link", "set", "lo", "up"], env=ENV, check=True)
    socket.sethostname(Path("/etc/hostname").read_text().strip())
    if job["platform"] == "openstack":
        Path("/sys/class/dmi/id/product_name").write_text("OpenStack Nova\n")
        Path("/sys/class/dmi/id/product_uuid").write_text(instance_id(job["seed"]) + "\n")


def release_stage(stage: str) -> None:
    """Start one stage of `cloud-init --all-stages` over its socket, as its systemd unit does, and wait for it."""
    for kind in (socket.SOCK_DGRAM, socket.SOCK_STREAM):  # newer releases listen on a stream
        with socket.socket(socket.AF_UNIX, kind) as unit:
            unit.settimeout(120)
            if unit.connect_ex(f"/run/cloud-init/share/{stage}.sock") == 0:
                unit.bind(f"/run/cloud-init/share/{stage}-return.sock")
                unit.sendall(b"start")
                unit.recv(4096)
                return
    raise RuntimeError(f"cloud-init is not listening for the {stage} stage")


def run_single_process(stages: list[str], env: dict[str, str]) -> None:
    main = subprocess.Popen(
        ["cloud-init", "--all-stages"],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while not Path("/run/cloud-init/share/final.sock").exists() and main.poll() is None:
        time.sleep(0.02)
    for stage in stages:
        release_stage(stage)
    if len(stages) < len(STAGES):
        main.kill()
    main.wait()


def main() -> None:
    job = json.load(sys.stdin)
    enter(job)
    if job["platform"] == "ec2" and job.get("metadata_service", True):
        serve_metadata(job["seed"])
    faketime = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    env = ENV | {
        "LD_PRELOAD": str(faketime),
        "FAKETIME": f"{job['offset']:+d}",
        "NO_FAKE_STAT": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }

    def shell(command: str) -> None:
        subprocess.run(
            command,
            check=False,
            shell=True,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    if Path("/etc/cloud/cloud-init.disabled").exists() or "cloud-init=disabled" in job["cmdline"]:
        return
    shell("touch /run/cloud-init/enabled; /usr/lib/cloud-init/ds-identify || /usr/libexec/cloud-init/ds-identify")
    stages = list(STAGES)[: job.get("stages", len(STAGES))]
    if Path("/lib/systemd/system/cloud-init-main.service").exists():
        run_single_process(stages, env)
    else:
        for stage in stages:
            shell(f"cloud-init {STAGES[stage]}")
    for command in job.get("live", []):
        shell(command)


if __name__ == "__main__":
    main()
