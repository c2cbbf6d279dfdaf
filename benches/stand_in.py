"""A stand-in for the list and watch API, which makes up its objects on request."""

import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlparse

from common import Bench, Json, compact
from objects import GROUP, definition

GONE = '{"type":"ERROR","object":{"code":410}}\n'


class Cluster:
    def __init__(self) -> None:
        self.version = 1
        self.kinds: dict[str, tuple[int, Callable[[int], str]]] = {}
        self.listings: Counter[str] = Counter()
        self.events: defaultdict[str, queue.Queue[str]] = defaultdict(queue.Queue)
        self.add("customresourcedefinitions", 1, lambda _: compact(definition("Pipeline")))

    @classmethod
    def of(cls, objects: Iterable[Json]) -> "Cluster":
        cluster, texts = cls(), defaultdict(list)
        for each in objects:
            texts[each["kind"].lower() + "s"].append(compact(each))
        for plural, items in texts.items():
            cluster.add(plural, len(items), items.__getitem__)
        return cluster

    def add(self, plural: str, count: int, item: Callable[[int], str]) -> None:
        self.kinds[plural] = count, item

    def size(self) -> int:
        return sum(count for count, _ in self.kinds.values())

    def page(self, plural: str, first: int, limit: int) -> str:
        count, item = self.kinds.get(plural, (0, str))
        end = min(first + limit, count)
        self.listings[plural] += end == count
        metadata = compact({"resourceVersion": str(self.version), "continue": "" if end == count else str(end)})
        return f'{{"metadata":{metadata},"items":[{",".join(map(item, range(first, end)))}]}}'

    def discovery(self, path: str) -> Json:
        """The version, the groups, or the kinds of one group."""
        served = {
            "/api/v1": ["Pod", "Node", "Service", "PersistentVolumeClaim"],
            "/apis/apps/v1": ["Deployment", "ReplicaSet", "StatefulSet"],
            "/apis/batch/v1": ["Job", "CronJob"],
            "/apis/discovery.k8s.io/v1": ["EndpointSlice"],
            f"/apis/{GROUP}/v1": ["Pipeline"],
        }
        common = {"singularName": "", "verbs": ["list", "watch"]}
        return {
            "gitVersion": "v1.34.3",
            "groups": [
                {"name": group, "versions": [{"groupVersion": f"{group}/v1", "version": "v1"}]}
                for group in ("apps", "batch", "discovery.k8s.io", GROUP)
            ],
            "resources": [
                {"name": kind.lower() + ending, "kind": kind, "namespaced": kind != "Node", **common}
                for kind in served.get(path, [])
                for ending in ("s", "s/status")
            ],
        }

    def serve(self, bench: Bench) -> None:
        cluster = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_: object) -> None:
                pass

            def do_GET(self) -> None:
                url = urlparse(self.path)
                plural, query = url.path.rstrip("/").rsplit("/", 1)[1], dict(parse_qsl(url.query))
                self.send_response(200)
                self.end_headers()
                try:
                    if "watch" in query:
                        self.stream(cluster.events[plural], int(query["timeoutSeconds"]))
                    elif "limit" in query:
                        page = cluster.page(plural, int(query.get("continue", 0)), int(query["limit"]))
                        self.wfile.write(page.encode())
                    else:
                        self.wfile.write(compact(cluster.discovery(url.path)).encode())
                except (ConnectionError, queue.Empty):
                    pass  # The client gave up on a large page, or the watch has had its time.

            def do_POST(self) -> None:
                """Takes an Event, and keeps nothing."""
                created = self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(201)
                self.end_headers()
                self.wfile.write(created)

            def stream(self, events: queue.Queue[str], seconds: int) -> None:
                deadline, event = time.monotonic() + seconds, ""
                while event != GONE:
                    event = events.get(timeout=max(0, deadline - time.monotonic()))
                    self.wfile.write(event.encode())

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bench.callback(server.shutdown)
        bench.write_kubeconfig({"server": f"http://127.0.0.1:{server.server_port}"}, {})
