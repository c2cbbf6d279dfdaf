#!/usr/bin/env python3
"""Stage the ways in which waiting goes wrong, and compare three tools on each.

Every case gets a namespace of its own, in which `statuslint wait`, `kubectl wait` and
`kubectl rollout status` run side by side. The result is a Markdown table; the exit code is 1 if
statuslint answered any case wrongly. It needs a throwaway cluster with a kubelet, chosen by
KUBECONFIG, and an image with a shell. It removes its namespaces, CRD and StorageClass at the end.
"""
import argparse
import json
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
FOREVER = "trap exit TERM; sleep 100000 & wait"
GROUP = "waiting.example.com"
LABELS = {"statuslint-lab": "waiting"}
READY, FAILED, TIMEOUT = 0, 1, 3
NEVER_READY: Json = {"readinessProbe": {"exec": {"command": ["sh", "-c", "echo no database; exit 1"]}}}


def kubectl(*args: str, body: Json | None = None) -> str:
    done = subprocess.run(["kubectl", *args], input=json.dumps(body) if body else None, text=True, capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(f"kubectl {' '.join(args)}: {done.stderr.strip()}")
    return done.stdout


def manifest(api_version: str, kind: str, name: str, **fields: Any) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": LABELS}, **fields}


def readiness(status: str, generation: int | None = None) -> Json:
    return {"status": {"conditions": [{"type": "Ready", "status": status, "observedGeneration": generation}]}}


@dataclass
class Stage:
    """One namespace. Whatever is created in it is called `x`, unless it is given a name."""

    namespace: str
    image: str

    def kubectl(self, words: str, *more: str, body: Json | None = None) -> str:
        return kubectl("-n", self.namespace, *words.split(), *more, body=body)

    def apply(self, api_version: str, kind: str, name: str = "x", **fields: Any) -> None:
        self.kubectl("apply -f -", body=manifest(api_version, kind, name, **fields))

    def spec(self, script: str = FOREVER, pod: Json | None = None, **container: Any) -> Json:
        app = {"name": "app", "image": self.image, "command": ["sh", "-c", script], **container}
        return {"containers": [app], "terminationGracePeriodSeconds": 1, **(pod or {})}

    def pod(self, script: str = FOREVER, name: str = "x", **container: Any) -> None:
        self.apply("v1", "Pod", name, spec=self.spec(script, {"restartPolicy": "Never"}, **container))

    def job(self, script: str, name: str = "x", **spec: Any) -> None:
        template = {"spec": self.spec(script, {"restartPolicy": "Never"})}
        self.apply("batch/v1", "Job", name, spec={"template": template, "backoffLimit": 0, **spec})

    def workload(self, kind: str, pod: Json, **spec: Any) -> None:
        template = {"metadata": {"labels": {"app": "x"}}, "spec": pod}
        self.apply("apps/v1", kind, spec={"selector": {"matchLabels": {"app": "x"}}, "template": template, **spec})

    def deployment(self, pod: Json, **spec: Any) -> None:
        self.workload("Deployment", pod, **spec)

    def stateful_set(self, pod: Json, **spec: Any) -> None:
        self.workload("StatefulSet", pod, serviceName="x", **spec)

    def widget(self, size: int = 1, status: Json | None = None, name: str = "x") -> None:
        self.apply(f"{GROUP}/v1", "Widget", name, spec={"size": size})
        if status:
            self.report(status, name)

    def report(self, status: Json, name: str = "x") -> None:
        self.kubectl(f"patch widget {name} --subresource=status --type=merge -p", json.dumps(status))

    def until(self, target: str, goal: str) -> None:
        self.kubectl(f"wait {target} --timeout=5m", f"--for={goal}")

    def rolled_out(self, target: str) -> None:
        self.kubectl(f"rollout status {target} --timeout=5m")


Later = Callable[[], object] | None


@dataclass
class Case:
    title: str
    target: str
    # What `kubectl wait` is told to wait for.
    goal: str
    code: int
    said: str
    flags: str
    # Sets the case up, and may return a step to take while the tools are waiting.
    arrange: Callable[[Stage], Later]


CASES: list[Case] = []
Arrange = Callable[[Stage], Later]
AVAILABLE, COMPLETE, IS_READY = "condition=Available", "condition=Complete", "condition=Ready"
ONE_READY = "jsonpath={.status.readyReplicas}=1"


def case(title: str, target: str, goal: str, code: int, said: str, flags: str = "") -> Callable[[Arrange], Arrange]:
    def register(arrange: Arrange) -> Arrange:
        CASES.append(Case(title, target, goal, code, said, flags, arrange))
        return arrange

    return register


@case("A Job fails", "job/x", COMPLETE, FAILED, "exited 7")
def failed_job(stage: Stage) -> None:
    stage.job("exit 7")


@case("A Job keeps running", "job/x", COMPLETE, TIMEOUT, "1 active")
def running_job(stage: Stage) -> None:
    stage.job(FOREVER)


@case("A pod fails", "pod/x", IS_READY, FAILED, "exited 7")
def failed_pod(stage: Stage) -> None:
    stage.pod("exit 7", **NEVER_READY)


@case("A pod has finished", "pod/x", IS_READY, READY, "Succeeded")
def finished_pod(stage: Stage) -> None:
    stage.pod("true")
    stage.until("pod/x", "jsonpath={.status.phase}=Succeeded")


@case("`Ready` is of an older generation", "widget/x", IS_READY, TIMEOUT, "generation 1, and the spec is at 2")
def stale_condition(stage: Stage) -> None:
    stage.widget(1, readiness("True", 1))
    stage.widget(2)


@case("`Ready` names no generation", "widget/x", IS_READY, READY, "names no generation")
def undated_condition(stage: Stage) -> None:
    stage.widget(1, readiness("True"))
    stage.widget(2)


@case("`Available`, but the new pod fails its probe", "deploy/x", AVAILABLE, TIMEOUT, "no database")
def stuck_rollout(stage: Stage) -> None:
    stage.deployment(stage.spec())
    stage.rolled_out("deploy/x")
    stage.deployment(stage.spec(FOREVER, None, **NEVER_READY))


@case("A rollout misses its deadline", "deploy/x", AVAILABLE, FAILED, "ProgressDeadlineExceeded")
def missed_deadline(stage: Stage) -> None:
    stage.deployment(stage.spec(FOREVER, None, **NEVER_READY), progressDeadlineSeconds=10)


@case("An undo after a missed deadline", "deploy/x", AVAILABLE, READY, "Ready")
def undo(stage: Stage) -> None:
    stage.deployment(stage.spec())
    stage.rolled_out("deploy/x")
    stage.deployment(stage.spec(FOREVER, None, **NEVER_READY), progressDeadlineSeconds=10)
    stage.until("deploy/x", "condition=Progressing=False")
    stage.kubectl("rollout undo deploy/x")


@case("StatefulSet within `minReadySeconds`", "sts/x", ONE_READY, TIMEOUT, "0 available")
def not_yet_available(stage: Stage) -> None:
    stage.stateful_set(stage.spec(), minReadySeconds=3600)


@case("StatefulSet in a crash loop", "sts/x", ONE_READY, FAILED, "exited 7")
def crash_loop(stage: Stage) -> None:
    stage.stateful_set(stage.spec("exit 7", None, **NEVER_READY))


@case("`OnDelete`, with an old pod", "sts/x", ONE_READY, READY, "1 outdated")
def on_delete(stage: Stage) -> None:
    stage.stateful_set(stage.spec(), updateStrategy={"type": "OnDelete"})
    stage.until("sts/x", ONE_READY)
    stage.stateful_set(stage.spec(f"{FOREVER} # 2"), updateStrategy={"type": "OnDelete"})


@case("A partition", "sts/x", ONE_READY, READY, "1 held back")
def partition(stage: Stage) -> None:
    stage.stateful_set(stage.spec())
    stage.until("sts/x", ONE_READY)
    stage.stateful_set(stage.spec(f"{FOREVER} # 2"), updateStrategy={"rollingUpdate": {"partition": 1}})


@case("Paused before its rollout", "deploy/x", AVAILABLE, TIMEOUT, "Suspended")
def paused(stage: Stage) -> None:
    stage.deployment(stage.spec())
    stage.rolled_out("deploy/x")
    stage.deployment(stage.spec(f"{FOREVER} # 2"), paused=True)


@case("A custom resource has no status", "widget/x", IS_READY, TIMEOUT, "no status")
def no_status(stage: Stage) -> None:
    stage.widget()


@case("The object is created later", "deploy/x", AVAILABLE, READY, "Ready")
def created_later(stage: Stage) -> Later:
    return lambda: stage.deployment(stage.spec())


@case("The selector matches nothing", "pods -l app=typo", IS_READY, TIMEOUT, "nothing matches")
def empty_selector(stage: Stage) -> None:
    stage.kubectl("get pods")


@case("A selected pod is replaced", "pods -l app=x", IS_READY, READY, "Ready")
def replaced_pod(stage: Stage) -> Later:
    recreate = {"type": "Recreate"}
    stage.deployment(stage.spec(pod={"nodeSelector": {"no": "such-node"}}), strategy=recreate)
    stage.until("deploy/x", "jsonpath={.status.replicas}=1")
    return lambda: stage.deployment(stage.spec(), strategy=recreate)


@case("One of two Jobs is removed by its TTL", "job/x job/brief", COMPLETE, READY, "since been deleted")
def removed_job(stage: Stage) -> Later:
    stage.job("true", suspend=True)
    stage.job("true", "brief", suspend=True, ttlSecondsAfterFinished=0)

    def run_in_turn() -> None:
        stage.job("true", "brief", suspend=False, ttlSecondsAfterFinished=0)
        stage.until("job/brief", "delete")
        stage.job("true", suspend=False)

    return run_in_turn


@case("Two are ready, but never together", "widget/x widget/y", IS_READY, TIMEOUT, "Ready is False")
def never_together(stage: Stage) -> Later:
    stage.widget(1, readiness("True", 1))
    stage.widget(1, readiness("False", 1), "y")

    def swap() -> None:
        stage.report(readiness("False", 1))
        stage.report(readiness("True", 1), "y")

    return swap


@case("An old pod still terminates", "deploy/x", AVAILABLE, READY, "still terminating")
def terminating(stage: Stage) -> None:
    stage.deployment(stage.spec("sleep 100000", {"terminationGracePeriodSeconds": 200}))
    stage.rolled_out("deploy/x")
    stage.deployment(stage.spec())


@case("The same, with `--wait-for-terminating`", "deploy/x", AVAILABLE, TIMEOUT, "still terminating", "--wait-for-terminating")
def terminating_awaited(stage: Stage) -> None:
    terminating(stage)


@case("A claim that no pod uses yet", "pvc/x", "jsonpath={.status.phase}=Bound", READY, "when a pod uses it")
def unused_claim(stage: Stage) -> None:
    spec = {"storageClassName": GROUP, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    stage.apply("v1", "PersistentVolumeClaim", spec=spec)


@case("A volume's Secret is missing", "deploy/x", AVAILABLE, FAILED, 'secret "tls" not found')
def failed_mount(stage: Stage) -> None:
    volumes = {"volumes": [{"name": "tls", "secret": {"secretName": "tls"}}]}
    stage.deployment(stage.spec(pod=volumes, volumeMounts=[{"name": "tls", "mountPath": "/tls"}]))


@case("A quota refuses a Job's pod", "job/x", COMPLETE, FAILED, "exceeded quota")
def refused_create(stage: Stage) -> None:
    stage.apply("v1", "ResourceQuota", spec={"hard": {"pods": "0"}})
    stage.until("quota/x", "jsonpath={.status.hard.pods}=0")
    stage.job("true")


@case("No node has room", "sts/x", ONE_READY, TIMEOUT, "Insufficient cpu")
def unschedulable(stage: Stage) -> None:
    stage.stateful_set(stage.spec(resources={"requests": {"cpu": "1000"}}))


@case("The image's name is invalid", "deploy/x", AVAILABLE, FAILED, "InvalidImageName")
def invalid_image(stage: Stage) -> None:
    stage.deployment(stage.spec(image="Not:A:Name"))


@case("The image cannot be pulled", "deploy/x", AVAILABLE, FAILED, "cannot pull")
def missing_image(stage: Stage) -> None:
    stage.deployment(stage.spec(image=f"{stage.image}-missing"))


@case("Two crashes, then it runs", "deploy/x", AVAILABLE, READY, "Ready")
def recovers(stage: Stage) -> None:
    script = f"echo >> /state/runs; [ $(wc -l < /state/runs) -gt 2 ] || exit 1; touch /state/up; {FOREVER}"
    probe = {"exec": {"command": ["test", "-e", "/state/up"]}, "periodSeconds": 5, "timeoutSeconds": 5}
    volumes, mounts = {"volumes": [{"name": "state", "emptyDir": {}}]}, [{"name": "state", "mountPath": "/state"}]
    stage.deployment(stage.spec(script, volumes, volumeMounts=mounts, readinessProbe=probe))


@case("A ConfigMap for the environment is missing", "deploy/x", AVAILABLE, FAILED, 'configmap "x" not found')
def missing_config(stage: Stage) -> None:
    stage.deployment(stage.spec(envFrom=[{"configMapRef": {"name": "x"}}]))


@case("The same, and it arrives", "deploy/x", AVAILABLE, READY, "Ready")
def late_config(stage: Stage) -> Later:
    missing_config(stage)
    return lambda: stage.apply("v1", "ConfigMap")


@case("Only the old revision is broken", "deploy/x", AVAILABLE, READY, "Ready")
def broken_old_revision(stage: Stage) -> None:
    invalid_image(stage)
    stage.until("deploy/x", "jsonpath={.status.replicas}=1")
    stage.until("pods --all", "jsonpath={.status.containerStatuses[0].state.waiting.reason}=InvalidImageName")
    stage.deployment(stage.spec())


@case("A Job's first pod fails, and it retries", "job/x", COMPLETE, READY, "Succeeded")
def retrying_job(stage: Stage) -> Later:
    stage.apply("v1", "ConfigMap", data={"CODE": "1"})
    pod = stage.spec("exit $CODE", {"restartPolicy": "Never"}, envFrom=[{"configMapRef": {"name": "x"}}])
    stage.apply("batch/v1", "Job", spec={"template": {"spec": pod}})
    stage.until("job/x", "jsonpath={.status.failed}=1")
    stage.apply("v1", "ConfigMap", data={"CODE": "0"})
    return None


@dataclass
class Answer:
    code: int
    seconds: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.code} in {self.seconds:.0f} s"


def timed(command: list[str]) -> Answer:
    start = time.monotonic()
    done = subprocess.run(command, text=True, capture_output=True)
    return Answer(done.returncode, time.monotonic() - start, done.stdout)


def open_stage(name: str, options: argparse.Namespace) -> Stage:
    stage = Stage(f"{options.prefix}-{name}", options.image)
    kubectl("create", "-f", "-", body=manifest("v1", "Namespace", stage.namespace))
    stage.until("serviceaccount/default", "create")
    return stage


def play(case: Case, options: argparse.Namespace) -> tuple[str, bool]:
    """The row of the table, and whether statuslint answered as it should."""
    stage = open_stage(case.arrange.__name__.replace("_", "-"), options)
    later = case.arrange(stage)
    common = [*case.target.split(), "-n", stage.namespace, f"--timeout={options.timeout}"]
    commands = [
        [options.statuslint, "wait", *common, f"--grace={options.grace}", *case.flags.split()],
        ["kubectl", "wait", *common, f"--for={case.goal}"],
    ]
    if case.target.startswith(("deploy/", "sts/")):
        commands.append(["kubectl", "rollout", "status", *common])
    with ThreadPoolExecutor(len(commands)) as pool:
        running = [pool.submit(timed, command) for command in commands]
        if later:
            time.sleep(options.head_start)
            later()
        ours, waited, *rollout = [future.result() for future in running]
    is_right = ours.code == case.code and case.said in ours.stdout
    print(f"{'ok' if is_right else 'WRONG'}: {case.title}: {ours}\n{ours.stdout}", file=sys.stderr, flush=True)
    cause = f"`{case.said}`" if is_right else "**wrong**"
    return f"| {case.title} | {ours} | {cause} | {waited} | {rollout[0] if rollout else ''} |", is_right


def measure_delays(options: argparse.Namespace) -> list[float]:
    """Seconds from sending the deciding write to the exit. A proxy keeps kubectl's start out of it."""
    stage, delays = open_stage("delay", options), []
    with subprocess.Popen(["kubectl", "proxy", "--port=0"], stdout=subprocess.PIPE, text=True) as proxy:
        try:
            assert proxy.stdout
            address = re.findall(r"127\.0\.0\.1:\d+", proxy.stdout.readline())[0]
            url = f"http://{address}/apis/{GROUP}/v1/namespaces/{stage.namespace}/widgets/x/status"
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def write(status: str) -> None:
                body, headers = json.dumps(readiness(status, 1)).encode(), {"Content-Type": "application/merge-patch+json"}
                opener.open(urllib.request.Request(url, body, headers, method="PATCH")).close()

            stage.widget()
            command = [options.statuslint, "wait", "widget/x", "-n", stage.namespace]
            for _ in range(options.delays):
                write("False")
                with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as waiting:
                    assert waiting.stderr
                    waiting.stderr.readline()
                    start = time.monotonic()
                    write("True")
                    assert waiting.wait() == READY
                    delays.append(time.monotonic() - start)
        finally:
            proxy.terminate()
    return delays


def define_kinds() -> None:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    spec = {"group": GROUP, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]}
    kubectl("create", "-f", "-", body=manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{GROUP}", spec=spec))
    late = manifest("storage.k8s.io/v1", "StorageClass", GROUP, provisioner=GROUP, volumeBindingMode="WaitForFirstConsumer")
    kubectl("create", "-f", "-", body=late)
    kubectl("wait", f"crd/widgets.{GROUP}", "--for=condition=Established")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--statuslint", default="statuslint", help="the binary")
    parser.add_argument("--image", default="busybox:1")
    parser.add_argument("--prefix", default="waiting", help="of the namespaces")
    parser.add_argument("--timeout", default="2m", help="for all three tools")
    parser.add_argument("--grace", default="30s")
    parser.add_argument("--head-start", type=float, default=10, help="seconds of waiting before a case's later step")
    parser.add_argument("--delays", type=int, default=20, help="how often to measure the delay of an answer")
    parser.add_argument("--only", default="", help="a pattern for the titles of the cases to run")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.only, case.title)]
    if not cases:
        parser.error("--only matches no case")

    try:
        define_kinds()
        delays = measure_delays(options)
        with ThreadPoolExecutor(len(cases)) as pool:
            rows = list(pool.map(lambda case: play(case, options), cases))
    finally:
        kubectl("delete", "namespaces,crds,storageclasses", "-l", "statuslint-lab=waiting", "--wait=false")
    print("| Case | `statuslint wait` | Its result includes | `kubectl wait` | `rollout status` |\n|---|---|---|---|---|")
    print("\n".join(row for row, _ in rows))
    if delays:
        median, longest = statistics.median(delays) * 1000, max(delays) * 1000
        print(f"\nFrom the deciding write to the exit, {len(delays)} times: median {median:.0f} ms, longest {longest:.0f} ms.")
    return 0 if all(is_right for _, is_right in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
