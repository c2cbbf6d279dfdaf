#!/usr/bin/env python3
"""Run a seeded random workload on a throwaway cluster, to provoke odd but honest statuses.

No status is written by hand. Pods mix sidecars, init containers, probes, hooks and deadlines;
they and their controllers are then edited, evicted and deleted, with kubelet outages in between.
It uses the current kubectl context and deletes every workload in its namespace at the end.
"""
import argparse
import json
import random
import shlex
import subprocess
import time
from typing import Any

Json = dict[str, Any]
FOREVER = "trap exit TERM; sleep 100000 & wait"
CONTROLLERS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"]


def kubectl(*args: str, body: Json | None = None) -> None:
    """Refusals are expected: the target may be gone, or the edit not allowed in its state."""
    done = subprocess.run(["kubectl", *args], input=json.dumps(body) if body else None,
                          text=True, capture_output=True, timeout=60)
    for line in done.stderr.splitlines():
        print(f"kubectl {' '.join(args[:2])}: {line}", flush=True)


class Workload:
    def __init__(self, seed: int, images: list[str]) -> None:
        self.random = random.Random(seed)
        self.images = images
        self.pods: list[str] = []
        self.controllers: list[str] = []

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def command(self, ends: float) -> str:
        if not self.chance(ends):
            return self.random.choice([FOREVER, FOREVER, "sleep 100000", "trap 'exit 0' TERM; sleep 100000 & wait"])
        ending = self.random.choice(["true", "true", "true", "exit 1", "exit 42", "kill -9 $$$$"])
        return f"sleep {self.random.choice([0, 0, 1, 3, 7, 15])}; {ending}"

    def probe(self) -> Json:
        check = self.random.choice(["true", "true", "false", "test $(( $(date +%s) / 9 % 2 )) = 0"])
        return {"exec": {"command": ["sh", "-c", check]}, "periodSeconds": 4,
                "failureThreshold": self.random.choice([1, 3])}

    def container(self, name: str, ends: float, plain_init: bool = False) -> Json:
        box: Json = {"name": name, "image": self.images[0], "imagePullPolicy": "Never",
                     "command": ["sh", "-c", self.command(ends)]}
        if self.chance(0.03):
            box["command"] = ["/absent"]
        if self.chance(0.02):
            box["image"] = "absent.invalid/image:1"
        if plain_init:
            return box
        for probe, share in [("readinessProbe", 0.25), ("livenessProbe", 0.1), ("startupProbe", 0.12)]:
            if self.chance(share):
                box[probe] = self.probe()
        for hook in ["postStart", "preStop"]:
            if self.chance(0.12):
                action = self.random.choice(["true", "sleep 3", "exit 1"])
                box.setdefault("lifecycle", {})[hook] = {"exec": {"command": ["sh", "-c", action]}}
        return box

    def pod_spec(self, restart: str, ends: float) -> Json:
        inits = [{**self.container(f"side{i}", 0.3), "restartPolicy": "Always"} if self.chance(0.5)
                 else self.container(f"init{i}", 1, plain_init=True)
                 for i in range(self.random.choice([0, 0, 1, 1, 2, 3]))]
        names = ["app", *self.random.sample(["agent", "worker"], self.random.choice([0, 0, 1, 2]))]
        return {"initContainers": inits, "containers": [self.container(name, ends) for name in names],
                "restartPolicy": restart, "dnsPolicy": "Default",
                "terminationGracePeriodSeconds": self.random.choice([0, 1, 3, 8])}

    def create_pod(self, name: str) -> None:
        spec = self.pod_spec(self.random.choice(["Always", "OnFailure", "Never", "Never"]), 0.6)
        if self.chance(0.25):
            spec["activeDeadlineSeconds"] = self.random.randint(2, 25)
        if self.chance(0.06):
            spec["readinessGates"] = [{"conditionType": "example.com/registered"}]
        if self.chance(0.05):
            spec["hostNetwork"] = True
        kubectl("create", "-f", "-", body={"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
        self.pods.append(name)

    def job_spec(self) -> Json:
        spec: Json = {"template": {"spec": self.pod_spec(self.random.choice(["Never", "OnFailure"]), 0.95)},
                      "completions": self.random.randint(1, 3), "parallelism": self.random.randint(1, 2),
                      "backoffLimit": self.random.randint(0, 2),
                      "completionMode": self.random.choice(["Indexed", "NonIndexed"])}
        if self.chance(0.3):
            spec["activeDeadlineSeconds"] = self.random.randint(5, 40)
        return spec

    def create_controller(self, name: str) -> None:
        kind = self.random.choice([*CONTROLLERS, "Job"])
        labels = {"app": name}
        spec = self.job_spec() if kind == "Job" else {
            "selector": {"matchLabels": labels}, "minReadySeconds": self.random.choice([0, 0, 4]),
            "template": {"metadata": {"labels": labels}, "spec": self.pod_spec("Always", 0.1)}}
        if kind in ("Deployment", "StatefulSet", "ReplicaSet"):
            spec["replicas"] = self.random.randint(1, 2)
        if kind == "Deployment":
            spec["progressDeadlineSeconds"] = 20
        if kind == "StatefulSet":
            spec |= {"serviceName": name, "podManagementPolicy": self.random.choice(["Parallel", "OrderedReady"])}
        kubectl("create", "-f", "-", body={"apiVersion": "batch/v1" if kind == "Job" else "apps/v1", "kind": kind,
                                           "metadata": {"name": name}, "spec": spec})
        self.controllers.append(f"{kind.lower()}/{name}")

    def disturb_pod(self, namespace: str) -> None:
        name = self.random.choice(self.pods)
        action = self.random.choice(["delete", "delete", "force", "evict", "image", "label", "debug"])
        if action in ("delete", "force", "evict"):
            self.pods.remove(name)
        if action == "delete":
            kubectl("delete", "pod", name, "--wait=false")
        elif action == "force":
            kubectl("delete", "pod", name, "--wait=false", "--force")
        elif action == "evict":
            kubectl("create", "--raw", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", "-f", "-",
                    body={"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
        elif action == "image":
            kubectl("set", "image", f"pod/{name}", f"app={self.images[1]}")
        elif action == "label":
            kubectl("label", "pod", name, "--overwrite", f"touched={self.random.randint(0, 999)}")
        else:
            kubectl("debug", name, "--image", self.images[0], "--image-pull-policy=Never", "--profile=general",
                    "--", "sleep", "5")

    def disturb_controller(self) -> None:
        target = self.random.choice(self.controllers)
        roll = self.random.random()
        if roll < 0.2:
            self.controllers.remove(target)
            kubectl("delete", target, "--wait=false", f"--cascade={self.random.choice(['background', 'foreground'])}")
        elif target.startswith("job/"):
            kubectl("patch", target, "-p", json.dumps({"spec": {"suspend": self.chance(0.5)}}))
        elif roll < 0.6 or target.startswith("daemonset/"):
            kubectl("set", "image", target, f"app={self.random.choice(self.images)}")
        elif roll < 0.7 and target.startswith("deployment/"):
            kubectl("patch", target, "-p", json.dumps({"spec": {"paused": self.chance(0.5)}}))
        else:
            kubectl("scale", target, f"--replicas={self.random.randint(0, 3)}")

    def step(self, number: int, namespace: str) -> None:
        if len(self.pods) < 8 or (len(self.pods) < 22 and self.chance(0.45)):
            self.create_pod(f"p{number}")
        elif len(self.controllers) < 3 or (len(self.controllers) < 7 and self.chance(0.15)):
            self.create_controller(f"c{number}")
        elif self.chance(0.7):
            self.disturb_pod(namespace)
        else:
            self.disturb_controller()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--steps", type=int, default=180, help="one about every second")
    parser.add_argument("--namespace", default="default", help="the current context's namespace")
    parser.add_argument("--images", nargs=2, required=True, help="two tags of a busybox image that the node holds")
    parser.add_argument("--stop-kubelet", required=True, help="a command")
    parser.add_argument("--start-kubelet", required=True, help="a command")
    args = parser.parse_args()

    workload = Workload(args.seed, args.images)
    # The long outage outlasts the node controller's patience; the short one does not.
    outages = {args.steps // 3: 8, args.steps * 2 // 3: 60}
    for number in range(args.steps):
        if number in outages:
            subprocess.run(shlex.split(args.stop_kubelet), check=True)
            for extra in range(4):
                workload.step(args.steps + number + extra, args.namespace)
                time.sleep(outages[number] / 4)
            subprocess.run(shlex.split(args.start_kubelet), check=True)
        workload.step(number, args.namespace)
        time.sleep(1)
    kubectl("delete", ",".join([*CONTROLLERS, "Pod"]), "--all", "--wait=false")
    time.sleep(25)


if __name__ == "__main__":
    main()
