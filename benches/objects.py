"""The objects, reviews and audit events that the benchmarks are made of."""

import copy
import hashlib
import json
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone

from common import REVIEW, Json, compact

SAMPLE: Json = REVIEW["request"]["object"]
START = datetime(2026, 12, 25, 10, tzinfo=timezone.utc)
EARLIER = "2026-12-25T09:00:00Z"
GROUP = "bench.example.com"


def reference(api_version: str, kind: str, name: str) -> Json:
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": uid(kind, name), "controller": True}


def uid(kind: str, name: str) -> str:
    """It compresses no better than a real one, and a placeholder in the name works in it too."""
    return f"{hashlib.sha256(kind.encode()).hexdigest()[:32]}-{name}"


def resource(api_version: str, kind: str, name: str, spec: Json, status: Json, owners: Sequence[Json] = ()) -> Json:
    metadata = {
        "name": name,
        "namespace": "default",
        "uid": uid(kind, name),
        "resourceVersion": "1",
        "generation": 1,
        "creationTimestamp": EARLIER,
        "ownerReferences": [reference(it["apiVersion"], it["kind"], it["metadata"]["name"]) for it in owners],
    }
    return {"kind": kind, "apiVersion": api_version, "metadata": metadata, "spec": spec, "status": status}


def condition(name: str, holds: bool = True) -> Json:
    return {"type": name, "status": str(holds), "lastTransitionTime": EARLIER}


def pod(name: str, owners: Sequence[Json] = (), is_ready: bool = True, containers: int = 1) -> Json:
    """A running pod with no more fields than the rules read."""
    names = [f"c{index}" for index in range(containers)]
    running = {"ready": is_ready, "started": True, "restartCount": 0, "state": {"running": {"startedAt": EARLIER}}}
    status = {
        "phase": "Running",
        "startTime": EARLIER,
        "conditions": [
            condition("PodScheduled"),
            condition("Initialized"),
            condition("ContainersReady", is_ready),
            condition("Ready", is_ready),
        ],
        "containerStatuses": [{"name": it, **running} for it in names],
    }
    spec = {"nodeName": "node-0", "containers": [{"name": it, "readinessProbe": {}} for it in names]}
    return resource("v1", "Pod", name, spec, status, owners)


def full_pod(name: str, owner: Json, node_name: str) -> Json:
    """The pod of the sample review, with all its 5 kB, and not being deleted."""
    whole = copy.deepcopy(SAMPLE)
    own = pod(name, [owner])["metadata"]
    whole["metadata"].update({key: own[key] for key in ("name", "uid", "ownerReferences")}, resourceVersion="@VERSION")
    del whole["metadata"]["deletionTimestamp"], whole["metadata"]["deletionGracePeriodSeconds"]
    whole["metadata"]["labels"] = {**SAMPLE["metadata"]["labels"], **selector(owner["metadata"]["name"])}
    whole["spec"]["nodeName"] = node_name
    return whole


def selector(name: str) -> Json:
    """One of its labels is borne by every pod."""
    return {"app": name, "app.kubernetes.io/part-of": "shop"}


def service(name: str) -> Json:
    spec = {"type": "ClusterIP", "clusterIP": "10.96.0.9", "selector": selector(name), "ports": [{"port": 80}]}
    return resource("v1", "Service", name, spec, {"loadBalancer": {}})


def endpoint_slice(name: str, pods: Sequence[str]) -> Json:
    """That of the Service `name`, in which every pod is ready."""
    whole = resource("discovery.k8s.io/v1", "EndpointSlice", name, {}, {}, [service(name)])
    del whole["spec"], whole["status"]
    whole["metadata"]["labels"] = {
        "kubernetes.io/service-name": name,
        "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    }
    ready = {"addresses": ["10.200.0.27"], "conditions": {"ready": True, "serving": True, "terminating": False}}
    targets = [{"kind": "Pod", "namespace": "default", "name": it, "uid": uid("Pod", it)} for it in pods]
    return {**whole, "addressType": "IPv4", "endpoints": [{**ready, "targetRef": it} for it in targets]}


def claim(name: str) -> Json:
    size, modes = {"storage": "1Gi"}, ["ReadWriteOnce"]
    volume = f"pvc-{uid('PersistentVolume', name)}"
    spec = {"accessModes": modes, "resources": {"requests": size}, "storageClassName": "ssd", "volumeName": volume}
    status = {"phase": "Bound", "accessModes": modes, "capacity": size}
    return resource("v1", "PersistentVolumeClaim", name, spec, status)


def node(name: str) -> Json:
    whole = resource("v1", "Node", name, {}, {"conditions": [condition("Ready")]})
    del whole["metadata"]["namespace"]
    return whole


def workload(kind: str, name: str, replicas: int, owners: Sequence[Json] = (), unready: int = 0) -> Json:
    status = {
        "observedGeneration": 1,
        **dict.fromkeys(["replicas", "updatedReplicas"], replicas),
        **dict.fromkeys(["readyReplicas", "availableReplicas"], replicas - unready),
    }
    return resource("apps/v1", kind, name, {"replicas": replicas}, status, owners)


def custom(name: str, owners: Sequence[Json] = (), kind: str = "Pipeline") -> Json:
    status = {"observedGeneration": 1, "conditions": [condition("Ready")]}
    return resource(f"{GROUP}/v1", kind, name, {}, status, owners)


def definition(kind: str) -> Json:
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
        "status": {"conditions": [condition("Established")]},
    }


def review(new: Json, old: Json) -> Json:
    group, _, version = new["apiVersion"].rpartition("/")
    kind = {"group": group, "version": version, "kind": new["kind"]}
    return {**REVIEW, "request": {**REVIEW["request"], "kind": kind, "object": new, "oldObject": old}}


def pod_review(times: int) -> Json:
    """The sample, with as many containers as make it so many times as large."""
    grown = copy.deepcopy(REVIEW)
    while len(compact(grown)) < times * len(compact(REVIEW)):
        for version in grown["request"]["object"], grown["request"]["oldObject"]:
            for entries in version["spec"]["containers"], version["status"]["containerStatuses"]:
                entries.append({**entries[0], "name": f"app-{len(entries)}"})
    return grown


def custom_review(times: int) -> Json:
    """An operator's status write with the size, the metadata and the pod spec of `pod_review`. No mapping knows it."""
    of_pod = pod_review(times)
    whole = custom("db", kind="Database")
    whole["metadata"].update({key: SAMPLE["metadata"][key] for key in ("labels", "managedFields")})
    whole["spec"] = {"replicas": 3, "version": "17.2", "template": {"spec": of_pod["request"]["object"]["spec"]}}
    conditions = {"Ready": True, "Available": True, "Progressing": False, "Degraded": False, "BackupSucceeded": True}
    whole["status"].update(
        phase="Running",
        replicas=3,
        readyReplicas=3,
        conditions=[
            {**condition(name, holds), "reason": "AsExpected", "message": "All is well", "observedGeneration": 1}
            for name, holds in conditions.items()
        ],
        members=[],
    )
    members = whole["status"]["members"]
    while len(compact(review(whole, whole))) < len(compact(of_pod)):
        name = f"db-{len(members)}"
        members.append({"name": name, "role": "replica", "address": f"{name}.db.default.svc", "since": EARLIER})
    old = copy.deepcopy(whole)
    old["status"]["members"][0]["role"] = "primary"
    return review(whole, old)


def timestamp(number: int) -> str:
    """Of the event with this number, at a hundred events a second."""
    return (START + timedelta(milliseconds=10 * number)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def audit_event(stored: Json, verb: str = "patch") -> str:
    """A line of a log, for `numbered`. A patch is a status write, and an update any other."""
    target = {
        "apiGroup": stored["apiVersion"].rpartition("/")[0],
        "resource": stored["kind"].lower() + "s",
        "namespace": "default",
        "name": stored["metadata"]["name"],
        "subresource": "status" if verb == "patch" else "",
    }
    event = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "RequestResponse",
        "auditID": "event-@VERSION",
        "stage": "ResponseComplete",
        "requestURI": f"/api/v1/namespaces/default/{target['resource']}/{target['name']}",
        "verb": verb,
        "user": REVIEW["request"]["userInfo"],
        "sourceIPs": ["10.0.0.1"],
        "objectRef": target,
        "responseStatus": {"metadata": {}, "code": 200},
        "requestObject": {"status": {"conditions": stored.get("status", {}).get("conditions")}},
        "responseObject": {**stored, "metadata": {**stored["metadata"], "resourceVersion": "@VERSION"}},
        "requestReceivedTimestamp": "@TIME",
        "stageTimestamp": "@TIME",
        "annotations": {"authorization.k8s.io/decision": "allow"},
    }
    return compact(event) + "\n"


def numbered(event: str, number: int) -> str:
    return event.replace("@VERSION", str(number + 1)).replace("@TIME", timestamp(number))


def as_yaml(value: object, indent: str = "") -> str:
    """In block style, with quotes only where kubectl would need them too."""
    if isinstance(value, dict) and value:
        return "".join(
            f"\n{indent}{scalar(key)}:{as_yaml(it, indent if isinstance(it, list) else indent + '  ')}"
            for key, it in value.items()
        )
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {as_yaml(it, indent + '  ').lstrip()}" for it in value)
    return " " + scalar(value)


def scalar(value: object) -> str:
    if isinstance(value, str) and value[:1].isalpha() and " " not in value and value not in ("True", "False"):
        return value
    return json.dumps(value)
