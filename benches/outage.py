"""`serve --watch` on a cluster in which every workload has a finding or a problem, beside the same one in health."""

import http.client
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from common import REVIEW_FILE, Bench, Server, at_most, compact, spread, table, until
from objects import EARLIER
from watcher import Workloads

WORKLOADS = 10_000
SCRAPES = 20
# Long enough for a second sweep, which begins while the first one's results are still held.
SETTLING_SECONDS = 12


def healthy(count: int) -> Workloads:
    return Workloads(count, 1)


def with_findings(count: int) -> Workloads:
    """Each pod says that it is ready, and has no address."""
    cluster = Workloads(count, 1)
    pod = json.loads(cluster.template)
    del pod["status"]["podIP"], pod["status"]["podIPs"]
    cluster.template = compact(pod)
    return cluster


def with_problems(count: int) -> Workloads:
    """No pod can pull its image, and every status says so."""
    cluster = Workloads(count, 1, unready=1)
    pod = json.loads(cluster.template)
    status = pod["status"]
    status["phase"] = "Pending"
    waiting = {"reason": "ImagePullBackOff", "message": 'Back-off pulling image "lab/busybox:1"'}
    status["containerStatuses"][0].update(state={"waiting": waiting}, ready=False, started=False, containerID="")
    for condition in status["conditions"]:
        if condition["type"] in ("Ready", "ContainersReady"):
            condition.update(status="False", reason="ContainersNotReady", lastTransitionTime=EARLIER)
    cluster.template = compact(pod)
    return cluster


def start(bench: Bench, cluster: Workloads, findings: int, problems: int) -> Server:
    cluster.serve(bench)
    server = bench.serve(more_flags=f"--watch --state-metrics --watch-budget 4Gi --kubeconfig {bench.kubeconfig}")
    until("the objects", lambda: server.metric("statuslint_watch_objects") == cluster.size())
    server.await_states()
    time.sleep(SETTLING_SECONDS * cluster.pods / WORKLOADS)
    series = server.probe("/metrics")[1].count("\nstatuslint_problem_since_timestamp_seconds{")
    seen = server.metric("statuslint_open_findings"), series + server.metric("statuslint_problems_omitted")
    if seen != (findings, problems):
        raise SystemExit(f"expected {findings} findings and {problems} problems, and there are {seen}")
    return server


def time_scrape(server: Server) -> float:
    started = time.perf_counter()
    server.probe("/metrics")
    return (time.perf_counter() - started) * 1000


def time_review(connection: http.client.HTTPSConnection, review: bytes) -> float:
    started = time.perf_counter()
    connection.request("POST", "/validate", review, {"Content-Type": "application/json"})
    if not json.load(connection.getresponse())["response"]["allowed"]:
        raise SystemExit("a review was not allowed")
    return (time.perf_counter() - started) * 1000


def scrape_beside_reviews(bench: Bench, server: Server) -> tuple[list[float], list[float]]:
    """Milliseconds for each scrape, and for the slowest of the reviews that were sent during it."""
    connection, review = bench.connect(server.port), REVIEW_FILE.read_bytes()
    time_review(connection, review)
    scrapes, slowest_reviews = [], []
    with ThreadPoolExecutor(1) as pool:
        for _ in range(SCRAPES):
            scrape = pool.submit(time_scrape, server)
            reviews = [time_review(connection, review)]
            while not scrape.done():
                reviews.append(time_review(connection, review))
            scrapes.append(scrape.result())
            slowest_reviews.append(max(reviews))
    return scrapes, slowest_reviews


def run(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        count = WORKLOADS * scale
        cases = {"health": (healthy, 0, 0), "findings": (with_findings, count, 0), "problems": (with_problems, 0, count)}
        memory: dict[str, list[float]] = {name: [] for name in cases}
        for name, (cluster, findings, problems) in cases.items():
            for _ in range(bench.rounds_at(scale)):
                with bench.apart() as own:
                    server = start(own, cluster(count), findings, problems)
                    scrapes, reviews = scrape_beside_reviews(own, server)
                    memory[name].append(server.memory())
            rows.append([f"{count:,}", name, spread(memory[name], "MiB"), spread(scrapes, "ms"), spread(reviews, "ms")])
            if findings or problems:
                more = [it - statistics.median(memory["health"]) for it in memory[name]]
                at_most(f"Watcher: more memory for {count:,} {name}", more, 10 * scale, "MiB")
            if problems:
                at_most(f"A scrape with {count:,} problems", scrapes, 100, "ms")
                at_most("The slowest review during that scrape", reviews, 2, "ms")
    table(["Workloads", "With", "Peak memory", "A scrape", "The slowest review during it"], rows)
