"""Starting programs, and measuring them through /proc."""

import http.client
import json
import re
import resource
import socket
import ssl
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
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


def until(what: str, holds: Callable[[], object], seconds: float = 900) -> None:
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


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 30 else 1 if value >= 3 else 2}f}"


def spread(values: Sequence[float], unit: str) -> str:
    """The median, with the least and the most if they differ."""
    least, most = figure(min(values)), figure(max(values))
    return f"{figure(statistics.median(values))} {unit}" + (f" ({least} to {most})" if least != most else "")


def ratios(these: Sequence[float], those: Sequence[float]) -> list[float]:
    """Round by round."""
    return [this / that for this, that in zip(these, those, strict=True)]


# The rows of the closing table.
BUDGETS: list[list[str]] = []


def at_most(work: str, values: Sequence[float], most: float, unit: str = "times") -> None:
    BUDGETS.append(
        [work, spread(values, unit), f"at most {most:,}", "yes" if statistics.median(values) <= most else "no"]
    )


def at_least(work: str, values: Sequence[float], least: float) -> None:
    is_held = statistics.median(values) >= least
    BUDGETS.append([work, spread(values, "times"), f"at least {least}", "yes" if is_held else "no"])


@dataclass
class Server:
    pid: int
    port: int = 0
    metrics_port: int = 0

    def cpu_seconds(self) -> float:
        # The clock of clock_getcpuclockid(3). /proc counts only in hundredths of a second.
        return time.clock_gettime(~self.pid << 3 | 2)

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
            time.sleep(1.2)
            return self.cpu_seconds() - before < 0.03

        until("the work to end", is_idle)

    def await_states(self) -> None:
        until("the state metrics", lambda: "statuslint_problems_omitted " in self.probe("/metrics")[1])


@dataclass
class Runs:
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    mebibytes: list[float] = field(default_factory=list)

    def cells(self) -> list[str]:
        return [spread(self.seconds, "s"), spread(self.cpu_seconds, "s"), spread(self.mebibytes, "MiB")]


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Bench(ExitStack):
    """A scratch folder with certificates. The programs that it starts end with it."""

    def __init__(self, target: Path, scales: Sequence[int], rounds: int) -> None:
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.target, self.folder = target, folder
        # Commands are run as `cargo install` builds them, and servers as the image holds them.
        self.binary, self.image_binary = target / "release/statuslint", target / "static/statuslint"
        self.builds = {"from the image": self.image_binary, "from cargo install": self.binary}
        self.scales, self.rounds = scales, rounds
        self.kubeconfig = folder / "kubeconfig"
        subprocess.run([self.binary, "certs", "--out", folder], check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=folder / "ca.crt")

    def apart(self) -> "Bench":
        return Bench(self.target, self.scales, self.rounds)

    def rounds_at(self, scale: int) -> int:
        """Larger sizes take minutes, and are run once."""
        return self.rounds if scale == 1 else 1

    def start(self, command: str, port: int = 0, metrics_port: int = 0) -> Server:
        with open(self.folder / f"{Path(command.split()[0]).name}.log", "a") as log:
            process = subprocess.Popen(command.split(), cwd=self.folder, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        until(command, lambda: is_listening(port or metrics_port), 60)
        return Server(process.pid, port, metrics_port)

    def serve(self, binary: Path | None = None, more_flags: str = "") -> Server:
        port, metrics = free_port(), free_port()
        addresses = f"--listen 127.0.0.1:{port} --metrics-listen 127.0.0.1:{metrics}"
        flags = "--tls-cert tls.crt --tls-key tls.key --kube-version 1.34"
        return self.start(f"{binary or self.image_binary} serve {addresses} {flags} {more_flags}", port, metrics)

    def watch(self, objects: int = 0) -> Server:
        """Readiness does not wait for custom kinds, so this can wait for a number of `objects` too."""
        metrics = free_port()
        flags = f"--metrics-listen 127.0.0.1:{metrics} --kubeconfig {self.kubeconfig} --events none --state-metrics"
        # The largest clusters here are over the default budget, and their pods would be dropped.
        server = self.start(f"{self.image_binary} watch {flags} --watch-budget 4Gi", 0, metrics)
        until("the watcher to sync", lambda: server.probe("/readyz")[0] == 200)
        until(f"{objects} objects", lambda: server.metric("statuslint_watch_objects") >= objects)
        server.await_states()
        server.await_idle()
        return server

    def floor(self) -> Server:
        port = free_port()
        return self.start(f"{self.target}/static/floor {port} tls.crt tls.key", port)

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

    def in_turns(self, commands: Sequence[str], rounds: int) -> list[Runs]:
        """The output of the last command is left in the file `out`."""
        all_runs = [Runs() for _ in commands]
        for _ in range(rounds):
            for command, runs in zip(commands, all_runs, strict=True):
                self.measure(command, runs)
        return all_runs

    def measure(self, command: str, runs: Runs) -> None:
        with open(self.folder / "out", "w") as out:
            started, cpu_before = time.perf_counter(), cpu_of_children()
            # A child of this process would start with its peak memory.
            timed = ["time", "-o", "usage", "-qf", "%M", *command.split()]
            done = subprocess.run(timed, cwd=self.folder, stdout=out, stderr=subprocess.PIPE, text=True)
            runs.seconds.append(time.perf_counter() - started)
            runs.cpu_seconds.append(cpu_of_children() - cpu_before)
        if done.returncode > 1:
            raise SystemExit(f"{command} exited with {done.returncode}: {done.stderr[-1000:]}")
        runs.mebibytes.append(int((self.folder / "usage").read_text()) / 1024)

    def expect_checked(self, least: int) -> None:
        """A run that skipped its work would look fast."""
        ending = (self.folder / "out").read_text()[-1000:]
        checked = re.search(r"([\d,]+) (record|object)s?( checked|\.)", ending)
        if not checked or int(checked[1].replace(",", "")) < least:
            raise SystemExit(f"expected {least} records to be checked: {ending}")
