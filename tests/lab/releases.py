#!/usr/bin/env python3
"""Install broken and healthy Helm charts, and check what `statuslint wait --helm` says of each.

Every chart gets a namespace of its own. The result is a Markdown table; the exit code is 1 if any
answer is wrong. It needs helm, a throwaway cluster with a kubelet but no ingress controller and no
metrics API, chosen by KUBECONFIG, and an image with a shell. It removes what it made at the end.
"""

import argparse
import json
import pathlib
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

READY, FAILED, TIMEOUT = 0, 1, 3
FOREVER = "trap exit TERM; sleep 100000 & wait"
GROUP = "releases.example.com"
LABEL = "statuslint-lab=releases"
PROBE = {"readinessProbe": {"exec": {"command": ["true"]}, "periodSeconds": 5, "timeoutSeconds": 10}}
LEAKY = "echo connecting with password=hunter2; printf '\\033[2Jno such table: orders\\n'; exit 7"


def manifest(api_version, kind, name="x", annotations=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "annotations": annotations}, **fields}


def container(script=FOREVER, name="app", **fields):
    return {"name": name, "image": "{{ .Values.image }}", "command": ["sh", "-c", script], **fields}


def pod_spec(*containers, **fields):
    return {"containers": list(containers) or [container(**PROBE)], "terminationGracePeriodSeconds": 1, **fields}


def workload(kind, pod, **spec):
    template = {"metadata": {"labels": {"app": "x"}}, "spec": pod}
    return manifest("apps/v1", kind, spec={"selector": {"matchLabels": {"app": "x"}}, "template": template, **spec})


def deployment(*containers, **fields):
    return workload("Deployment", pod_spec(*containers, **fields))


def job(script, hook=None, policy="before-hook-creation", **fields):
    annotations = hook and {"helm.sh/hook": hook, "helm.sh/hook-delete-policy": policy}
    template = {"spec": pod_spec(container(script), restartPolicy="Never", **fields)}
    return manifest("batch/v1", "Job", "migrate", annotations, spec={"backoffLimit": 0, "template": template})


def mounting(volume):
    return deployment(container(volumeMounts=[{"name": "v", "mountPath": "/v"}], **PROBE), volumes=[{"name": "v", **volume}])


def ingress(annotations=None):
    backend = {"service": {"name": "x", "port": {"number": 80}}}
    return manifest("networking.k8s.io/v1", "Ingress", annotations=annotations, spec={"defaultBackend": backend})


def two_containers(second):
    spec = pod_spec(container("true", "once"), container(second), restartPolicy="Never")
    return manifest("v1", "Pod", spec=spec)


SERVICE = manifest("v1", "Service", spec={"selector": {"app": "x"}, "ports": [{"port": 80}]})
SECRET = manifest("v1", "Secret", "tls", stringData={"key": "value"})
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "x"}
AUTOSCALER = manifest("autoscaling/v2", "HorizontalPodAutoscaler", spec={"scaleTargetRef": TARGET, "maxReplicas": 2})
CLAIM = {"storageClassName": "absent", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
CLAIMING = workload("StatefulSet", pod_spec(), volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": CLAIM}])
NO_PODS = manifest("v1", "ResourceQuota", spec={"hard": {"pods": "0"}})


def widget(phase):
    return manifest(f"{GROUP}/v1", "Widget", status={"phase": phase})


@dataclass
class Chart:
    title: str
    objects: list
    code: int
    said: str
    flags: str = ""
    unsaid: str = "hunter2"
    # Seconds into the wait, and an object to apply then.
    later: tuple | None = None
    namespace_labels: dict = field(default_factory=dict)


CHARTS = [
    Chart("No probe, and it runs", [deployment(container())], READY, "Ready"),
    Chart("No probe, and it crashes after 8 s", [deployment(container("sleep 8; exit 7"))], FAILED, "exited 7"),
    Chart("A resource says `Created`, and stays so", [widget("Created")], READY, "Created"),
    Chart("The same, and then `Failed`", [widget("Created")], FAILED, "Failed", later=(5, widget("Failed"))),
    Chart("`--stable-for`, and it runs", [deployment()], READY, "Ready", "--stable-for 40s"),
    Chart(
        "`--stable-for`, and it restarts every 30 s",
        [deployment(container("sleep 30; exit 7", **PROBE))],
        TIMEOUT,
        "x:",
        "--stable-for 40s --no-fail-early",
    ),
    Chart("A ServiceAccount is missing", [deployment(serviceAccountName="absent")], FAILED, '"absent" not found'),
    Chart("A quota refuses a StatefulSet's pod", [NO_PODS, workload("StatefulSet", pod_spec())], FAILED, "quota"),
    Chart(
        "Pod Security refuses a Job's pod",
        [job("true")],
        FAILED,
        "violates PodSecurity",
        namespace_labels={"pod-security.kubernetes.io/enforce": "restricted"},
    ),
    Chart("A volume's Secret is missing", [mounting({"secret": {"secretName": "tls"}})], FAILED, '"tls" not found'),
    Chart("The same, and it arrives", [mounting({"secret": {"secretName": "tls"}})], READY, "Ready", later=(45, SECRET)),
    Chart("A volume's ConfigMap is missing", [mounting({"configMap": {"name": "c"}})], FAILED, '"c" not found'),
    Chart("A claim's class is missing", [CLAIMING], FAILED, "StorageClass absent does not exist"),
    Chart("One container of two has ended", [two_containers(FOREVER)], FAILED, "never be ready again"),
    Chart("The same, and the other ends too", [two_containers("sleep 20")], READY, "Succeeded"),
    Chart("No ingress controller", [deployment(), SERVICE, ingress()], TIMEOUT, "--skip ingress"),
    Chart("The same, with `--skip`", [deployment(), SERVICE, ingress()], READY, "Skipped by --skip", "--skip ing"),
    Chart(
        "The same, with the annotation",
        [deployment(), SERVICE, ingress({"statuslint/skip-wait": "true"})],
        READY,
        "Skipped by the annotation",
    ),
    Chart("No metrics API", [deployment(), AUTOSCALER], TIMEOUT, "--skip hpa"),
    Chart("A hook fails", [deployment(), job(LEAKY, "post-install")], FAILED, "exited 7", unsaid="no such table"),
    Chart("The same, with `--logs`", [deployment(), job(LEAKY, "post-install")], FAILED, "no such table", "--logs"),
    Chart("A hook fails and is deleted", [job("exit 7", "pre-install", "hook-failed")], FAILED, "Failed ("),
    Chart("A hook succeeds and is deleted", [deployment(), SECRET, job("sleep 9", "pre-install", "hook-succeeded")], READY, "1 hook"),
    Chart("A crash loop, with `--logs`", [deployment(container(LEAKY))], FAILED, "password=(hidden)", "--logs"),
]


def kubectl(*args, body=None):
    subprocess.run(["kubectl", *args], input=body and json.dumps(body), text=True, check=True, stdout=subprocess.DEVNULL)


def write_chart(folder, chart):
    (folder / "templates").mkdir()
    (folder / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "shop", "version": "0.1.0"}))
    for index, item in enumerate(chart.objects):
        (folder / "templates" / f"{index}.yaml").write_text(json.dumps(item))


def play(number, chart, options):
    """The row of the table, and whether statuslint answered as it should. The wait starts while helm is at work."""
    namespace = f"{options.prefix}-{number}"
    labels = {**dict([LABEL.split("=")]), **chart.namespace_labels}
    kubectl("create", "-f", "-", body={"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})
    kubectl("wait", "-n", namespace, "serviceaccount/default", "--for=create", "--timeout=2m")
    with tempfile.TemporaryDirectory() as folder:
        write_chart(pathlib.Path(folder), chart)
        install = ["helm", "install", "shop", folder, "-n", namespace, "--set", f"image={options.image}"]
        with subprocess.Popen(install, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            kubectl("wait", "-n", namespace, "secret/sh.helm.release.v1.shop.v1", "--for=create", "--timeout=2m")
            command = [options.statuslint, "wait", "--helm", "shop", "-n", namespace, "--timeout", options.timeout]
            start = time.monotonic()
            with subprocess.Popen(command + chart.flags.split(), text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as wait:
                if chart.later:
                    kubectl("wait", "-n", namespace, "-f", f"{folder}/templates/0.yaml", "--for=create", "--timeout=2m")
                    time.sleep(chart.later[0])
                    kubectl("apply", "--server-side", "--force-conflicts", "-n", namespace, "-f", "-", body=chart.later[1])
                stdout = wait.communicate()[0]
            seconds = time.monotonic() - start
    is_right = wait.returncode == chart.code and chart.said in stdout and not re.search(f"{chart.unsaid}|\x1b", stdout)
    print(f"{'ok' if is_right else 'WRONG'}: {chart.title}: {wait.returncode}\n{stdout}", file=sys.stderr, flush=True)
    return f"| {chart.title} | {wait.returncode} in {seconds:.0f} s | {f'`{chart.said}`' if is_right else '**wrong**'} |", is_right


def define_widgets():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    spec = {"group": GROUP, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]}
    kubectl("create", "-f", "-", body=manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{GROUP}", spec=spec))
    kubectl("label", f"crd/widgets.{GROUP}", LABEL)
    kubectl("wait", f"crd/widgets.{GROUP}", "--for=condition=Established")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--statuslint", default="statuslint", help="the binary")
    parser.add_argument("--image", default="busybox:1")
    parser.add_argument("--prefix", default="releases", help="of the namespaces")
    parser.add_argument("--timeout", default="4m")
    parser.add_argument("--only", default="", help="a pattern for the titles of the charts to install")
    options = parser.parse_args()
    charts = [chart for chart in CHARTS if re.search(options.only, chart.title)]
    if not charts:
        parser.error("--only matches no chart")
    try:
        define_widgets()
        with ThreadPoolExecutor(len(charts)) as pool:
            rows = list(pool.map(lambda numbered: play(*numbered, options), enumerate(charts)))
    finally:
        kubectl("delete", "namespaces,crds", "-l", LABEL, "--wait=false")
    print("| Chart | Exit code | The result includes |\n|---|---|---|")
    print("\n".join(row for row, _ in rows))
    return 0 if all(is_right for _, is_right in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
