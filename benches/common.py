"""Starting programs, and measuring them through /proc."""

import http.client
import json
import os
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DATA = Path(__file__).resolve().parent / "data"
REVIEW_FILE = DATA / "pod-status.review.json"
REVIEW: Json = json.loads(REVIEW_FILE.read_text())


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def until(what: str, holds: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if holds():
                return
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(0.1)
    raise SystemExit(f"gave up waiting for {what}")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@dataclass
class Server:
    pid: int
    port: int = 0
    metrics_port: int = 0

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory(self, field: str = "VmHWM") -> float:
        """In MiB: the peak, or with VmRSS the present."""
        return int(Path(f"/proc/{self.pid}/status").read_text().split(field + ":")[1].split()[0]) / 1024

    def probe(self, path: str) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.metrics_port, timeout=10)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def metric(self, start: str) -> float:
        """The sum of the series that start like this."""
        return sum(float(line.split()[-1]) for line in self.probe("/metrics")[1].splitlines() if line.startswith(start))

    def await_idle(self) -> None:
        def is_idle() -> bool:
            before = self.cpu_seconds()
            time.sleep(2)
            return self.cpu_seconds() - before < 0.05

        until("the work to end", is_idle)


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    mebibytes: float


class Bench(ExitStack):
    """A scratch folder with certificates. The programs that it starts end with it."""

    def __init__(self, release: Path, folder: Path) -> None:
        super().__init__()
        self.binary, self.release, self.folder = release / "statuslint", release, folder
        self.kubeconfig = folder / "kubeconfig"
        subprocess.run([self.binary, "certs", "--out", folder], check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=folder / "ca.crt")

    def start(self, command: str, port: int = 0, metrics_port: int = 0) -> Server:
        with open(self.folder / f"{Path(command.split()[0]).name}.log", "a") as log:
            process = subprocess.Popen(command.split(), cwd=self.folder, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        until(command, lambda: is_listening(port or metrics_port), 60)
        return Server(process.pid, port, metrics_port)

    def serve(self) -> Server:
        port, metrics = free_port(), free_port()
        addresses = f"--listen 127.0.0.1:{port} --metrics-listen 127.0.0.1:{metrics}"
        return self.start(
            f"{self.binary} serve {addresses} --tls-cert tls.crt --tls-key tls.key --kube-version 1.34", port, metrics
        )

    def watch(self) -> Server:
        metrics = free_port()
        flags = f"--metrics-listen 127.0.0.1:{metrics} --kubeconfig {self.kubeconfig} --events none"
        server = self.start(f"{self.binary} watch {flags}", 0, metrics)
        until("the watcher to sync", lambda: server.probe("/readyz")[0] == 200)
        server.await_idle()
        return server

    def floor(self) -> Server:
        port = free_port()
        return self.start(f"{self.release}/examples/floor {port} tls.crt tls.key", port)

    def connect(self, port: int) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", port, context=self.tls, timeout=60)

    def write_kubeconfig(self, cluster: Json, user: Json) -> None:
        self.kubeconfig.write_text(
            compact(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "bench",
                    "clusters": [{"name": "bench", "cluster": cluster}],
                    "users": [{"name": "bench", "user": user}],
                    "contexts": [{"name": "bench", "context": {"cluster": "bench", "user": "bench"}}],
                }
            )
        )

    def measure(self, command: str, repeats: int = 3) -> Run:
        """The median run by time. Its output is left in the file `out`."""
        runs = []
        for _ in range(repeats):
            with open(self.folder / "out", "w") as out:
                # A child of this process would start with its peak memory.
                done = subprocess.run(
                    ["time", "-o", "usage", "-qf", "%e %U %S %M", *command.split()], cwd=self.folder, stdout=out
                )
            if done.returncode > 1:
                raise SystemExit(f"{command} exited with {done.returncode}")
            seconds, user, system, kibibytes = map(float, (self.folder / "usage").read_text().split())
            runs.append(Run(seconds, user + system, kibibytes / 1024))
        return sorted(runs, key=lambda run: run.seconds)[repeats // 2]

    def expect_checked(self, count: int) -> None:
        """A run that skipped its work would look fast."""
        if f"({count} record" not in (self.folder / "out").read_text()[-300:]:
            raise SystemExit(f"expected {count} records to be checked")
