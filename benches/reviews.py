"""Server CPU and memory per review, beside OPA and the floor."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from common import DATA, Bench, Server, at_least, at_most, compact, free_port, ratios, spread, table
from objects import custom_review, pod_review


@dataclass
class Contender:
    name: str
    server: Server
    body: Path
    requests: int
    path: str = "/validate"
    microseconds: list[float] = field(default_factory=list)

    def load(self, requests: int, connections: int) -> None:
        # Left to itself h2load may pick P-384, which no API server does.
        flags = f"--h1 --groups X25519 -n {requests} -c {connections} -d {self.body} -H content-type:application/json"
        command = ["h2load", *flags.split(), f"https://127.0.0.1:{self.server.port}{self.path}"]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        if f"status codes: {requests} 2xx" not in printed:
            raise SystemExit(printed)

    def take_turn(self) -> None:
        before = self.server.cpu_seconds()
        self.load(self.requests, 25)
        self.microseconds.append((self.server.cpu_seconds() - before) / self.requests * 1e6)

    def with_new_connections(self) -> float:
        before = self.server.cpu_seconds()
        for _ in range(10):
            self.load(100, 100)
        return (self.server.cpu_seconds() - before) / 1000 * 1e6


def start_opa(bench: Bench) -> Server:
    port = free_port()
    flags = f"--skip-version-check --log-level error --addr 127.0.0.1:{port}"
    tls = "--tls-cert-file tls.crt --tls-private-key-file tls.key"
    return bench.start(f"opa run --server {flags} {tls} {DATA}/pod-status.rego", port)


def compare(bench: Bench, scale: int) -> list[list[str]]:
    pod, custom, requests = bench.folder / "pod.json", bench.folder / "custom.json", 6_000 // scale
    pod.write_text(compact(pod_review(scale)))
    custom.write_text(compact(custom_review(scale)))
    ours = Contender("statuslint, a pod", bench.serve(), pod, requests)
    ours_custom = Contender("statuslint, a custom resource", bench.serve(), custom, requests)
    opa = Contender("OPA, a pod", start_opa(bench), pod, requests // 15, "/")
    floor = Contender("The floor", bench.floor(), pod, requests)
    installed = Contender("statuslint from cargo install, a pod", bench.serve(bench.binary), pod, requests)
    scanner = Contender("The floor, if it checks the JSON", bench.floor(), pod, requests, "/scan")
    contenders = [ours, ours_custom, installed, opa, floor, scanner]

    # Taken in many short turns, so that a busy moment hits all alike.
    turns = 7 * bench.rounds
    for _ in range(turns):
        for contender in contenders:
            contender.take_turn()
    for contender, kind in (ours, "Pod"), (ours_custom, "custom"), (installed, "Pod"):
        judged = contender.server.metric(f'statuslint_reviews_total{{kind="{kind}",outcome="judged"}}')
        if judged != turns * requests or contender.server.metric("statuslint_findings_total"):
            raise SystemExit(f"{contender.name}: not every review was judged and found healthy")

    size = f"{pod.stat().st_size / 1000:.0f} kB"
    for build, it in zip(bench.builds, [ours, installed], strict=True):
        at_least(f"OPA's CPU for a pod review of {size}, against ours {build}", ratios(opa.microseconds, it.microseconds), 15)
    against = f"A review of {size}: cargo install's binary against the image's"
    at_most(f"{against}, in CPU", ratios(installed.microseconds, ours.microseconds), 1.15)
    at_most(f"{against}, in memory", [installed.server.memory() / ours.server.memory()], 1.15)
    rows = [[size, it.name, spread(it.microseconds, "µs"), f"{it.server.memory():.0f} MiB"] for it in contenders]
    return [[*row, f"{it.with_new_connections():,.0f} µs"] for row, it in zip(rows, contenders, strict=True)]


def run(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        with bench.apart() as own:
            rows += compare(own, scale)
    table(["Review", "Server", "CPU per review", "Peak memory", "With a new connection each"], rows)
