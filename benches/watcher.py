"""The watcher on a large cluster, fed by a stand-in for the list and watch API."""

import copy
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

from common import REVIEW, Bench, compact, table, until

PODS_PER_OWNER, PODS_PER_NODE, EVENTS, EVENTS_PER_SECOND = 10, 30, 20_000, 1_000


def pod_template() -> str:
    pod = copy.deepcopy(REVIEW["request"]["object"])
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": "web-@OWNER",
        "uid": "@OWNER_UID",
        "controller": True,
    }
    pod["metadata"].update(name="web-@OWNER-@POD", uid="@POD_UID", resourceVersion="@VERSION", ownerReferences=[owner])
    del pod["metadata"]["deletionTimestamp"], pod["metadata"]["deletionGracePeriodSeconds"]
    pod["spec"]["nodeName"] = "node-@NODE"
    return compact(pod)


class Cluster:
    """Pods, their ReplicaSets and their nodes, all in agreement, made up on request."""

    def __init__(self, pods: int) -> None:
        self.counts = {"pods": pods, "replicasets": pods // PODS_PER_OWNER, "nodes": pods // PODS_PER_NODE}
        self.template, self.version, self.listings = pod_template(), 1, 0
        self.pod_events: queue.Queue[str] = queue.Queue()

    def item(self, resource: str, index: int) -> str:
        if resource == "nodes":
            status = {"conditions": [{"type": "Ready", "status": "True"}]}
            return compact(
                {
                    "metadata": {"name": f"node-{index}", "uid": f"n{index:035}", "resourceVersion": "1"},
                    "status": status,
                }
            )
        if resource == "replicasets":
            counters = dict.fromkeys(["replicas", "readyReplicas", "availableReplicas"], PODS_PER_OWNER)
            metadata = {
                "name": f"web-{index:010}",
                "namespace": "default",
                "uid": f"r{index:035}",
                "generation": 1,
                "resourceVersion": "1",
            }
            return compact(
                {
                    "metadata": metadata,
                    "spec": {"replicas": PODS_PER_OWNER},
                    "status": {**counters, "observedGeneration": 1},
                }
            )
        owner, text = index // PODS_PER_OWNER, self.template
        values = {
            "OWNER_UID": f"r{owner:035}",
            "OWNER": f"{owner:010}",
            "POD_UID": f"{index:036}",
            "POD": index,
            "NODE": index // PODS_PER_NODE,
        }
        for name, value in {**values, "VERSION": self.version}.items():
            text = text.replace(f"@{name}", str(value))
        return text

    def page(self, resource: str, first: int, limit: int) -> str:
        end = min(first + limit, self.counts.get(resource, 0))
        is_last = end == self.counts.get(resource, 0)
        self.listings += resource == "pods" and is_last
        metadata = compact({"resourceVersion": str(self.version), "continue": "" if is_last else str(end)})
        return (
            f'{{"metadata":{metadata},"items":[{",".join(self.item(resource, index) for index in range(first, end))}]}}'
        )


def serve(bench: Bench, cluster: Cluster) -> None:
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

        def do_GET(self) -> None:
            url = urlparse(self.path)
            resource, query = (
                url.path.rstrip("/").rsplit("/", 1)[1],
                {key: it[0] for key, it in parse_qs(url.query).items()},
            )
            self.send_response(200)
            self.end_headers()
            if "watch" in query:
                self.stream(cluster.pod_events if resource == "pods" else queue.Queue(), int(query["timeoutSeconds"]))
            elif "limit" in query:
                self.wfile.write(cluster.page(resource, int(query.get("continue", 0)), int(query["limit"])).encode())
            else:
                self.wfile.write(b'{"gitVersion":"v1.34.3","groups":[]}')

        def stream(self, events: queue.Queue[str], seconds: int) -> None:
            deadline, event = time.monotonic() + seconds, ""
            try:
                while not event.startswith('{"type":"ERROR"'):
                    event = events.get(timeout=max(0, deadline - time.monotonic()))
                    self.wfile.write(event.encode())
            except queue.Empty:
                pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bench.callback(server.shutdown)
    bench.write_kubeconfig({"server": f"http://127.0.0.1:{server.server_port}"}, {})


def measure(bench: Bench, pods: int) -> list[str]:
    cluster = Cluster(pods)
    serve(bench, cluster)
    watcher = bench.watch()
    first_sync = watcher.cpu_seconds()

    for number in range(EVENTS):
        cluster.version += 1
        pod = cluster.item("pods", number * 7919 % pods).replace('"restartCount":0', f'"restartCount":{number + 1}')
        cluster.pod_events.put(f'{{"type":"MODIFIED","object":{pod}}}\n')
        if number % 100 == 0:
            time.sleep(100 / EVENTS_PER_SECOND)
    watcher.await_idle()
    per_event = (watcher.cpu_seconds() - first_sync) / EVENTS * 1e6

    # Every pod has a new version in the second listing, so each is stored and judged again.
    cluster.version += 1
    cluster.pod_events.put('{"type":"ERROR","object":{"code":410}}\n')
    until("the second listing", lambda: cluster.listings == 2 and watcher.probe("/readyz")[0] == 200)
    watcher.await_idle()
    if watcher.metric("statuslint_watch_objects") != sum(cluster.counts.values()) or watcher.metric(
        "statuslint_watch_findings"
    ):
        raise SystemExit("the watcher lost objects, or reported on a healthy cluster")
    return [f"{pods:,}", f"{first_sync:.1f} s", f"{per_event:.0f} µs", f"{watcher.memory():.0f} MiB"]


def run(bench: Bench) -> None:
    rows = []
    for pods in 20_000 - 20_000 % PODS_PER_NODE, 150_000:
        with Bench(bench.release, bench.folder / str(pods)) as own:
            rows.append(measure(own, pods))
    table(["Pods", "CPU to sync", "CPU per pod event", "Peak memory through a relist"], rows)
