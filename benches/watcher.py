"""The watcher on a large cluster."""

import time

from common import Bench, Json, Server, at_most, compact, ratios, spread, table, until
from objects import EARLIER, claim, custom, endpoint_slice, full_pod, node, service, workload
from stand_in import GONE, Cluster

PODS, PODS_PER_OWNER, PODS_PER_NODE, CUSTOM_RESOURCES = 150_000, 10, 30, 10_000
FEW_SERVICES, MANY_SERVICES = 10, 5_000
EVENTS_PER_SECOND = 2_000


class Workloads(Cluster):
    """Pods, their ReplicaSets, Deployments and nodes, all in agreement, and in one namespace."""

    def __init__(self, pods: int, pods_per_owner: int, unready: int = 0) -> None:
        super().__init__()
        self.pods, self.pods_per_owner = pods, pods_per_owner
        deployment = workload("Deployment", "web-@OWN", pods_per_owner, unready=unready)
        replica_set = workload("ReplicaSet", "web-@OWN", pods_per_owner, [deployment], unready)
        self.template = compact(full_pod("web-@OWN-@POD", replica_set, "node-@NODE"))
        self.add_for_owners("deployments", deployment, pods // pods_per_owner)
        self.add_for_owners("replicasets", replica_set, pods // pods_per_owner)
        self.add("nodes", pods // PODS_PER_NODE + 1, lambda index: compact(node(f"node-{index}")))
        self.add("pods", pods, self.pod)

    def add_for_owners(self, plural: str, template: Json, owners: int) -> None:
        text = compact(template)
        self.add(plural, owners, lambda index: text.replace("@OWN", f"{index:06}"))

    def add_services(self, owners: int) -> None:
        """For each of the first Deployments, a Service with its slice."""
        pods = [f"web-@OWN-{position}" for position in range(self.pods_per_owner)]
        self.add_for_owners("services", service("web-@OWN"), owners)
        self.add_for_owners("endpointslices", endpoint_slice("web-@OWN", pods), owners)

    def add_claims(self) -> None:
        """One for each Deployment, which all its pods mount."""
        self.add_for_owners("persistentvolumeclaims", claim("data-@OWN"), self.pods // self.pods_per_owner)
        volume = compact({"name": "data", "persistentVolumeClaim": {"claimName": "data-@OWN"}})
        self.template = self.template.replace('"volumes":[', f'"volumes":[{volume},')

    def pod(self, index: int) -> str:
        owner, position = divmod(index, self.pods_per_owner)
        text = self.template.replace("@OWN", f"{owner:06}").replace("@POD", str(position))
        return text.replace("@NODE", str(index // PODS_PER_NODE)).replace("@VERSION", str(self.version))

    def write(self, watcher: Server, events: int, pods: int) -> float:
        """Microseconds for each status write to the first `pods`. Every other one only renews a timestamp, which starts a history."""
        before = watcher.cpu_seconds()
        for number in range(events):
            self.version += 1
            pod = self.pod(number // 2 * 7919 % pods)
            pod = pod.replace('"restartCount":0', f'"restartCount":{number // 2 + 1}')
            if number % 2:
                pod = pod.replace("09:05:43Z", "09:05:44Z")
            self.events["pods"].put(f'{{"type":"MODIFIED","object":{pod}}}\n')
            if number % 100 == 0:
                time.sleep(100 / EVENTS_PER_SECOND)
        watcher.await_idle()
        return (watcher.cpu_seconds() - before) / events * 1e6


def relist(cluster: Cluster, watcher: Server, plural: str) -> None:
    """Every object has a new version in the second listing, so each is stored and judged again."""
    cluster.version += 1
    listings = cluster.listings[plural]
    cluster.events[plural].put(GONE)
    until("the second listing", lambda: cluster.listings[plural] > listings and watcher.probe("/readyz")[0] == 200)
    watcher.await_idle()


def expect_whole_and_healthy(cluster: Cluster, watcher: Server) -> None:
    held, findings = watcher.metric("statuslint_watch_objects"), watcher.metric("statuslint_open_findings")
    if held != cluster.size() or findings:
        raise SystemExit(f"the watcher holds {held} of {cluster.size()} healthy objects, with {findings} findings")


def pods(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        sync, memory = [], []
        for _ in range(bench.rounds_at(scale)):
            with bench.apart() as own:
                cluster = Workloads(PODS * scale, PODS_PER_OWNER)
                cluster.add_services(cluster.pods // PODS_PER_OWNER)
                cluster.add_claims()
                cluster.serve(own)
                watcher = own.watch(cluster.size())
                sync.append(watcher.cpu_seconds())
                cluster.write(watcher, 20_000, cluster.pods)
                relist(cluster, watcher, "pods")
                expect_whole_and_healthy(cluster, watcher)
                memory.append(watcher.memory())
        rows.append([f"{PODS * scale:,}", spread(sync, "s"), spread(memory, "MiB")])
        at_most(f"Watcher: {PODS * scale:,} pods with owners, Services and claims", memory, 200 * scale, "MiB")
    table(["Pods", "CPU to sync", "Peak memory through writes and a relist"], rows)


def cost_of_event(bench: Bench, cluster: Workloads, pods: int) -> float:
    with bench.apart() as own:
        cluster.serve(own)
        watcher = own.watch(cluster.size())
        # A large owner is judged every 20 s, so the writes go on for longer than that.
        cost = cluster.write(watcher, 21 * EVENTS_PER_SECOND, pods)
        expect_whole_and_healthy(cluster, watcher)
        return cost


def expect_alike(work: str, these: list[float], those: list[float]) -> None:
    at_most(f"Watcher: CPU for an event {work}", [max(it, 1 / it) for it in ratios(these, those)], 2)


def events(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        count = 10_000 * scale
        costs: dict[int, list[float]] = {PODS_PER_OWNER: [], count: []}
        for _ in range(bench.rounds_at(scale)):
            for pods_per_owner, cost in costs.items():
                cost.append(cost_of_event(bench, Workloads(count, pods_per_owner), count))
        rows += [[f"{count:,}", f"{size:,}", spread(cost, "µs")] for size, cost in costs.items()]
        expect_alike(f"under an owner of {count:,} pods, and of 10", *costs.values())
    table(["Pods", "Pods of each owner", "CPU per event"], rows)


def services(bench: Bench) -> None:
    """The pods and the writes are the same in both clusters, and each pod that is written has a Service in both."""
    rows = []
    for scale in bench.scales:
        many = MANY_SERVICES * scale
        costs: dict[int, list[float]] = {FEW_SERVICES: [], many: []}
        for _ in range(bench.rounds_at(scale)):
            for count, cost in costs.items():
                cluster = Workloads(many * PODS_PER_OWNER, PODS_PER_OWNER)
                cluster.add_services(count)
                cost.append(cost_of_event(bench, cluster, FEW_SERVICES * PODS_PER_OWNER))
        rows += [[f"{many * PODS_PER_OWNER:,}", f"{count:,}", spread(cost, "µs")] for count, cost in costs.items()]
        expect_alike(f"among {many:,} Services, and among {FEW_SERVICES}", *costs.values())
    table(["Pods", "Services", "CPU per event"], rows)


def pipelines(count: int) -> Cluster:
    """Custom resources with 49 kB of steps in each status."""
    whole, cluster = custom("run-@RUN"), Cluster()
    whole["metadata"]["resourceVersion"] = "@VERSION"
    step = {"phase": "Succeeded", "startedAt": EARLIER, "finishedAt": EARLIER, "message": "All went well. " * 8}
    whole["status"]["steps"] = {f"step-{index}": {"name": f"task-{index}", **step} for index in range(190)}
    text = compact(whole)
    cluster.add("pipelines", count, lambda it: text.replace("@RUN", str(it)).replace("@VERSION", str(cluster.version)))
    return cluster


def custom_resources(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        count, sync, memory = CUSTOM_RESOURCES * scale, [], []
        for _ in range(bench.rounds_at(scale)):
            with bench.apart() as own:
                cluster = pipelines(count)
                cluster.serve(own)
                watcher = own.watch(cluster.size())
                sync.append(watcher.cpu_seconds())
                relist(cluster, watcher, "pipelines")
                expect_whole_and_healthy(cluster, watcher)
                memory.append(watcher.memory())
        rows.append([f"{count:,}", spread(sync, "s"), spread(memory, "MiB")])
        at_most(f"Watcher: {count:,} custom resources of 49 kB", memory, 100 * scale, "MiB")
    table(["Custom resources", "CPU to sync", "Peak memory through a relist"], rows)
