"""`wait`, `get --problems` and `scan` against a real etcd and API server, as those fill up."""

import json

from api_server import OBJECTS_PER_KIND, POD, Api, fill
from common import Bench, Json, Runs, at_least, at_most, compact, ratios, table
from objects import GROUP, condition, custom, selector, service, workload

PODS, KINDS = 20_000, 1_000
NAMESPACE = "shop"
# Each has a Deployment, a Service, a ConfigMap, a ServiceAccount and a custom resource.
COMPONENTS = 10
KIND = "Database"
CHART = "chart.json"


class Chart:
    """A release of 50 objects, with the statuses and dependents that controllers would give them."""

    def __init__(self, api: Api) -> None:
        self.api, self.connection = api, api.connect()
        api.send(self.connection, "POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
        api.create_kind(self.connection, KIND)
        items = [it for index in range(COMPONENTS) for it in self.install(f"part-{index}")]
        (api.bench.folder / CHART).write_text(compact({"apiVersion": "v1", "kind": "List", "items": items}))

    def create(self, whole: Json, name: str, owner: Json | None = None) -> Json:
        """Returns the object as it was stored."""
        version = whole["apiVersion"]
        path = f"/{'apis' if '/' in version else 'api'}/{version}/namespaces/{NAMESPACE}/{whole['kind'].lower()}s"
        metadata: Json = {"name": name, "labels": selector(name)}
        if owner:
            named = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name}
            metadata["ownerReferences"] = [{**named, "uid": owner["metadata"]["uid"], "controller": True}]
        stored: Json = json.loads(self.api.send(self.connection, "POST", path, {**whole, "metadata": metadata}).body)
        if "status" in whole and not version.startswith(GROUP):
            self.api.send(self.connection, "PATCH", f"{path}/{name}/status", {"status": whole["status"]})
        return stored

    def install(self, name: str) -> list[Json]:
        template = {"metadata": {"labels": selector(name)}, "spec": POD["spec"]}
        deployment, replica_set = workload("Deployment", name, 1), workload("ReplicaSet", name, 1)
        for it in deployment, replica_set:
            it["spec"].update(selector={"matchLabels": selector(name)}, template=template)
        deployment["status"]["conditions"] = [condition("Available")]
        stored = self.create(deployment, name)
        self.create(POD, name, self.create(replica_set, name, stored))
        exposed = service(name)
        del exposed["spec"]["clusterIP"]
        plain = [{"apiVersion": "v1", "kind": kind} for kind in ("ConfigMap", "ServiceAccount")]
        return [stored, *(self.create(it, name) for it in [exposed, custom(name, kind=KIND), *plain])]


def time_wait(bench: Bench) -> Runs:
    """With no time to wait, it ends at its first verdict."""
    command = f"{bench.binary} wait -f {CHART} --timeout 0s --stable-for 0s -o json --kubeconfig kubeconfig"
    runs = bench.in_turns([command], 3 * bench.rounds)[0]
    report = json.loads((bench.folder / "out").read_text())
    if report["outcome"] != "ready" or len(report["items"]) != 5 * COMPONENTS:
        raise SystemExit(f"expected the whole chart to be ready: {report}")
    return runs


def time_surveys(bench: Bench, pods: int, kinds: int) -> dict[str, Runs]:
    types = ",".join(["pods", "crds", *(f"kind{index}xs" for index in range(kinds))])
    commands = {
        "kubectl get -A -o json": f"kubectl get {types} -A -o json --cache-dir cache",
        "get --problems -A": f"{bench.binary} get --problems -A",
        "scan -A": f"{bench.binary} scan -A",
    }
    all_runs = {name: Runs() for name in commands}
    for _ in range(bench.rounds):
        for name, command in commands.items():
            bench.measure(f"{command} --kubeconfig kubeconfig", all_runs[name])
            if not name.startswith("kubectl"):
                bench.expect_checked(pods + kinds * OBJECTS_PER_KIND)
    return all_runs


def run(bench: Bench) -> None:
    """At a tenth of the size and the whole: for ten times as many pods kubectl would need 21 GiB."""
    api, pods, kinds = Api(bench), 0, 0
    Chart(api)
    when_empty = time_wait(bench)
    rows = [["The chart alone", "wait -f", *when_empty.cells()]]
    for divisor in 10, 1:
        fill(api, range(pods, PODS // divisor), range(kinds, KINDS // divisor))
        pods, kinds = PODS // divisor, KINDS // divisor
        size = f"{pods:,} pods and {kinds:,} CRDs"
        waits, surveys = time_wait(bench), time_surveys(bench, pods, kinds)
        rows += [[size, name, *runs.cells()] for name, runs in {"wait -f": waits, **surveys}.items()]
        at_most(f"wait among {size}, against an empty cluster", ratios(waits.seconds, when_empty.seconds), 3)
        kubectl = surveys.pop("kubectl get -A -o json")
        for name, runs in surveys.items():
            at_least(f"kubectl's time for {size}, against {name}", ratios(kubectl.seconds, runs.seconds), 5)
    table(["Cluster", "Command", "Time", "CPU", "Peak memory"], rows)
