"""Against a real etcd and API server: filling them, and the latency of a status write."""

import base64
import copy
import http.client
import json
import random
import secrets
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from common import DATA, REVIEW, Bench, Json, compact, free_port, table, until
from objects import GROUP, custom, definition

WRITES, WARM_UP = 5_000, 200
OBJECTS_PER_KIND = 5
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
# A pod that is created anew starts at the first generation.
POD: Json = json.loads(compact(REVIEW["request"]["object"]).replace('"observedGeneration":2', '"observedGeneration":1'))

READY = "object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
TERMINAL = "object.status.phase in ['Succeeded', 'Failed']"
ANY = "object.status.containerStatuses.exists"
# The six checks of data/pod-status.rego.
FAULTS = [
    f"{READY} && {ANY}(c, !c.ready)",
    f"{READY} && {TERMINAL}",
    f"{TERMINAL} && {ANY}(c, has(c.state.running))",
    f"object.status.phase == 'Succeeded' && {ANY}(c, has(c.state.terminated) && c.state.terminated.exitCode != 0)",
    f"object.status.phase == 'Failed' && {ANY}(c, has(c.state.waiting) && c.state.waiting.reason == 'PodInitializing')",
    "oldObject.status.phase in ['Succeeded', 'Failed'] && object.status.phase != oldObject.status.phase",
]


class Reply(NamedTuple):
    warning: str | None
    body: bytes


class Api:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.port, self.token = bench, free_port(), secrets.token_hex()
        (bench.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        client, peer = free_port(), free_port()
        etcd = f"http://127.0.0.1:{client}"
        bench.start(
            f"etcd --unsafe-no-fsync --listen-client-urls {etcd} --advertise-client-urls {etcd} --listen-peer-urls http://127.0.0.1:{peer}",
            client,
        )
        bench.start(
            f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {self.port} "
            "--endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 --tls-cert-file tls.crt --tls-private-key-file tls.key "
            "--token-auth-file tokens.csv --authorization-mode RBAC --service-account-issuer https://localhost "
            "--service-account-key-file tls.crt --service-account-signing-key-file tls.key --disable-admission-plugins ServiceAccount",
            self.port,
        )
        until("the API server", lambda: self.send(self.connect(), "GET", "/api/v1/namespaces/default"))
        bench.write_kubeconfig(
            {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": "ca.crt"}, {"token": self.token}
        )

    def connect(self) -> http.client.HTTPSConnection:
        return self.bench.connect(self.port)

    def send(
        self, connection: http.client.HTTPSConnection, method: str, path: str, body: object = None
    ) -> Reply:
        media_type = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        connection.request(
            method,
            path,
            compact(body).encode() if body else None,
            {"Authorization": f"Bearer {self.token}", "Content-Type": media_type},
        )
        response = connection.getresponse()
        text = response.read()
        if response.status >= 300:
            raise http.client.HTTPException(f"{method} {path}: {text!r}")
        return Reply(response.getheader("Warning"), text)

    def is_warned(self, connection: http.client.HTTPSConnection, path: str, patch: object) -> bool:
        return self.send(connection, "PATCH", path, patch).warning is not None

    def create_kind(self, connection: http.client.HTTPSConnection, kind: str) -> None:
        """It has no status subresource, so its objects are created with their status."""
        self.send(connection, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition(kind))
        path = f"/apis/{GROUP}/v1/namespaces/default/{kind.lower()}s"
        for index in range(OBJECTS_PER_KIND):
            thing = {**custom("", kind=kind), "metadata": {"name": f"thing-{index}"}}
            # A new kind answers 404 at first, and can answer 503 even after it has been served.
            until(f"a {kind} to be created", partial(self.send, connection, "POST", path, thing), seconds=120)

    def create_pod(self, connection: http.client.HTTPSConnection, namespace: str, name: str) -> None:
        pods = f"/api/v1/namespaces/{namespace}/pods"
        metadata = {"name": name, **{key: POD["metadata"][key] for key in ("labels", "ownerReferences")}}
        self.send(connection, "POST", pods, {"metadata": metadata, "spec": POD["spec"]})
        self.send(connection, "PATCH", f"{pods}/{name}/status", {"status": POD["status"]})


def register(api: Api, ports: dict[str, int]) -> None:
    """Each contender gets the namespace of its name. Both webhooks are registered as the shipped one is."""
    connection, shipped = api.connect(), DATA.parents[1] / "deploy/base/webhook.yaml"
    convert = [
        "kubectl",
        "--kubeconfig",
        str(api.bench.kubeconfig),
        "create",
        "--dry-run=client",
        "-o",
        "json",
        "-f",
        str(shipped),
    ]
    webhook = json.loads(subprocess.run(convert, check=True, capture_output=True).stdout)["webhooks"][0]
    ca = base64.b64encode((api.bench.folder / "ca.crt").read_bytes()).decode()

    def only(name: str) -> Json:
        return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}

    for name, port in ports.items():
        own = {**copy.deepcopy(webhook), **only(name), "failurePolicy": "Fail", "timeoutSeconds": 10}
        own["clientConfig"] = {"url": f"https://127.0.0.1:{port}/validate", "caBundle": ca}
        api.send(
            connection,
            "POST",
            f"{ADMISSION}/validatingwebhookconfigurations",
            {"metadata": {"name": name}, "webhooks": [own]},
        )
    rules = [{"operations": ["UPDATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods/status"]}]
    policy = {
        "matchConstraints": {"resourceRules": rules, **only("policy")},
        "validations": [{"expression": f"!({it})"} for it in FAULTS],
    }
    api.send(
        connection, "POST", f"{ADMISSION}/validatingadmissionpolicies", {"metadata": {"name": "policy"}, "spec": policy}
    )
    binding = {"policyName": "policy", "validationActions": ["Warn"]}
    api.send(
        connection,
        "POST",
        f"{ADMISSION}/validatingadmissionpolicybindings",
        {"metadata": {"name": "policy"}, "spec": binding},
    )


def latency(bench: Bench) -> None:
    api, ours = Api(bench), bench.serve()
    connection = api.connect()
    names = {
        "none": "No admission",
        "floor": "A do-nothing webhook",
        "ours": "statuslint",
        "policy": "A policy with six checks",
    }
    for name in names:
        api.send(connection, "POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        api.create_pod(connection, name, "web")
    register(api, {"floor": bench.floor().port, "ours": ours.port})
    for name in "ours", "policy":
        path, fault = f"/api/v1/namespaces/{name}/pods/web/status?dryRun=All", {"status": {"phase": "Succeeded"}}
        until(f"{name} to warn", partial(api.is_warned, connection, path, fault))

    times: dict[str, list[float]] = {name: [] for name in names}
    order = random.Random(1)
    for number in range(WARM_UP + WRITES):
        for name in order.sample(list(names), len(names)):
            change = {
                "status": {"conditions": [{"type": "example.com/Tick", "status": "True", "message": str(number)}]}
            }
            started = time.perf_counter()
            api.send(connection, "PATCH", f"/api/v1/namespaces/{name}/pods/web/status", change)
            times[name].append((time.perf_counter() - started) * 1000)
    cuts = {name: statistics.quantiles(all_times[WARM_UP:], n=100) for name, all_times in times.items()}
    table(
        ["Admission", "Median", "p99"],
        [[names[name], f"{it[49]:.2f} ms", f"{it[98]:.2f} ms"] for name, it in cuts.items()],
    )
    print(
        "against the do-nothing webhook: median {:+.1%}, p99 {:+.1%}".format(
            *(cuts["ours"][at] / cuts["floor"][at] - 1 for at in (49, 98))
        )
    )


def fill(api: Api, pods: range, kinds: range) -> None:
    def create(share: int) -> None:
        connection = api.connect()
        for index in pods[share::8]:
            api.create_pod(connection, "default", f"web-{index}")

    def define(index: int) -> None:
        api.create_kind(api.connect(), f"Kind{index}x")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(8)))
    # The API server holds back writes to a kind for its first five seconds.
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(define, kinds))
