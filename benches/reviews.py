"""Server CPU and memory per review, beside OPA and the floor."""

import statistics
import subprocess

from common import DATA, REVIEW_FILE, Bench, Server, free_port, table

ROUNDS = 5


def load(server: Server, path: str, requests: int, connections: int) -> None:
    url = f"https://127.0.0.1:{server.port}{path}"
    # Left to itself h2load may pick P-384, which no API server does.
    command = f"h2load --h1 --groups X25519 -n {requests} -c {connections} -d {REVIEW_FILE} -H content-type:application/json {url}"
    printed = subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout
    if f"status codes: {requests} 2xx" not in printed:
        raise SystemExit(printed)


def microseconds(server: Server, path: str, requests: int, is_kept_alive: bool) -> float:
    before = server.cpu_seconds()
    if is_kept_alive:
        load(server, path, requests, 25)
    else:
        for _ in range(requests // 100):
            load(server, path, 100, 100)
    return (server.cpu_seconds() - before) / requests * 1e6


def run(bench: Bench) -> None:
    port = free_port()
    flags = f"--skip-version-check --log-level error --addr 127.0.0.1:{port} --tls-cert-file tls.crt --tls-private-key-file tls.key"
    opa = bench.start(f"opa run --server {flags} {DATA}/pod-status.rego", port)
    ours = bench.serve()
    servers = {
        "statuslint": (ours, "/validate", 50_000),
        "OPA": (opa, "/", 4_000),
        "floor": (bench.floor(), "/validate", 50_000),
    }

    # Taken in turns, so that a busy moment hits all alike.
    kept = [[microseconds(*it, True) for it in servers.values()] for _ in range(ROUNDS)]
    if ours.metric('statuslint_reviews_total{kind="Pod",outcome="judged"}') != ROUNDS * 50_000:
        raise SystemExit("not every review was judged")
    memory = [server.memory() for server, _, _ in servers.values()]
    fresh = [[microseconds(server, path, 1000, False) for server, path, _ in servers.values()] for _ in range(3)]

    cpu, fresh_cpu = ([statistics.median(column) for column in zip(*rounds)] for rounds in (kept, fresh))
    rows = [
        [name, f"{a:.0f} µs", f"{b:.0f} MiB", f"{c:.0f} µs"] for name, a, b, c in zip(servers, cpu, memory, fresh_cpu)
    ]
    table(["Server", "CPU per review", "Peak memory", "With a new connection each"], rows)
    print(f"OPA takes {cpu[1] / cpu[0]:.1f} times our CPU; we take {cpu[0] / cpu[2]:.2f} times the floor's")
