"""`replay` on large files."""

import copy
import itertools
import json
import os
from collections.abc import Iterable, Iterator

from common import REVIEW, Bench, at_least, at_most, compact, ratios, table
from objects import SAMPLE, as_yaml, audit_event, endpoint_slice, full_pod, numbered, service, workload

MEGABYTE = 1_000_000
HEADINGS = ["Input", "Command", "Time", "CPU", "Peak memory"]
OWNERS, PODS_PER_OWNER = 100, 10


def write(bench: Bench, name: str, parts: Iterable[str], megabytes: float = float("inf")) -> int:
    """Stops once the file is that large. Returns how many parts it holds."""
    size = count = 0
    with open(bench.folder / name, "w") as file:
        for part in parts:
            size, count = size + file.write(part), count + 1
            if size >= megabytes * MEGABYTE:
                break
        # Left to the kernel, this would take a core from the first rounds.
        file.flush()
        os.fsync(file.fileno())
    return count


def audit_log() -> Iterator[str]:
    """A thousand pods, which are replaced one after another for ever. Their ReplicaSets and slices keep up."""
    owner = workload("ReplicaSet", "web-@OWN", PODS_PER_OWNER)
    short = workload("ReplicaSet", "web-@OWN", PODS_PER_OWNER, unready=1)
    new, old = (full_pod(name, owner, "node-@OWN") for name in ("web-@NEW", "web-@OLD"))
    starting = copy.deepcopy(new)
    starting["status"]["containerStatuses"][0]["ready"] = False
    for condition in starting["status"]["conditions"]:
        if condition["type"] in ("Ready", "ContainersReady"):
            condition["status"] = "False"
    created = audit_event({**new, "status": {"phase": "Pending"}}, "create")
    start = [created, audit_event(starting), audit_event(new)]
    replacement = [audit_event(old, "delete"), *start[:2], audit_event(short), start[2], audit_event(owner)]
    members = [f"web-@MEMBER{position}" for position in range(PODS_PER_OWNER)]
    listed = audit_event(endpoint_slice("web-@OWN", members), "update")
    exposed = audit_event(service("web-@OWN"), "create")
    live, numbers = OWNERS * PODS_PER_OWNER, itertools.count()
    for index in itertools.count():
        events = [exposed, *start] if index < OWNERS else start if index < live else [*replacement, listed]
        for event in events:
            event = event.replace("@OWN", str(index % OWNERS)).replace("@NEW", str(index))
            for position in range(PODS_PER_OWNER):
                event = event.replace(f"@MEMBER{position}", str(index - position * OWNERS))
            yield numbered(event.replace("@OLD", str(index - live)), next(numbers))


def replay(bench: Bench) -> None:
    rows = []
    for scale in bench.scales:
        logs = {"reviews": (itertools.repeat(compact(REVIEW) + "\n"), 10), "audit events": (audit_log(), 5)}
        for name, (lines, least) in logs.items():
            count, label = write(bench, "input", lines, 200 * scale), f"{200 * scale:,} MB of {name}"
            # `replay` takes under a second at the usual size, so one busy moment can spoil a round.
            rounds = 3 * bench.rounds_at(scale)
            replays = [f"{binary} replay input" for binary in bench.builds.values()]
            jq, *ours = bench.in_turns(["jq empty input", *replays], rounds)
            bench.expect_checked(count if name == "reviews" else count * 2 // 3)
            rows.append([label, "jq empty", *jq.cells()])
            for build, runs in zip(bench.builds, ours, strict=True):
                rows.append([label, f"replay, {build}", *runs.cells()])
                at_least(f"jq's time for {label}, against replay's, {build}", ratios(jq.seconds, runs.seconds), least)
    table(HEADINGS, rows)


def copies(item: str, count: int, between: str, first: int = 0) -> Iterator[str]:
    uid = SAMPLE["metadata"]["uid"]
    for index in range(count):
        yield (between if index else "") + item.replace(uid, f"{uid[:-8]}{first + index:08x}")


def lists(bench: Bench) -> None:
    """The same pods in both forms, laid out as kubectl prints them."""
    rows, pod = [], json.loads(json.dumps(SAMPLE, sort_keys=True))
    in_json = "        " + json.dumps(pod, indent=4).replace("\n", "\n        ")
    for scale in bench.scales:
        count = 10_000 * scale
        head, tail = '{\n    "apiVersion": "v1",\n    "items": [\n', '\n    ],\n    "kind": "List"\n}\n'
        write(bench, "list.json", itertools.chain([head], copies(in_json, count, ",\n"), [tail]))
        head, tail = "apiVersion: v1\nitems:", "\nkind: List\n"
        write(bench, "list.yaml", itertools.chain([head], copies(as_yaml([pod]), count, ""), [tail]))
        names = ["list.json", "list.yaml"]
        runs = bench.in_turns([f"{bench.binary} replay {name}" for name in names], bench.rounds_at(scale))
        bench.expect_checked(count)
        for name, run in zip(names, runs, strict=True):
            megabytes = (bench.folder / name).stat().st_size // MEGABYTE
            rows.append([f"{count:,} pods, {megabytes:,} MB", f"replay {name}", *run.cells()])
        at_most(f"A List of {count:,} pods in YAML, against JSON", ratios(runs[1].seconds, runs[0].seconds), 5)
    table(HEADINGS, rows)


def bundle(bench: Bench) -> None:
    """A support bundle that is all pods, which is the worst case: logs are not read."""
    rows, item, per_file = [], json.dumps(SAMPLE, indent=2), 2_000
    (bench.folder / "bundle/cluster-resources/pods").mkdir(parents=True)
    for scale in bench.scales:
        files = 200 * scale * MEGABYTE // (per_file * len(item)) + 1
        for number in range(files):
            items = copies(item, per_file, ",\n", number * per_file)
            parts = itertools.chain(['{"kind": "PodList", "apiVersion": "v1", "items": [\n'], items, ["]}\n"])
            write(bench, f"bundle/cluster-resources/pods/{number}.json", parts)
        runs = bench.in_turns([f"{bench.binary} replay bundle"], bench.rounds_at(scale))[0]
        bench.expect_checked(files * per_file)
        rows.append([f"{200 * scale:,} MB, {files * per_file:,} pods", "replay bundle", *runs.cells()])
        at_most(f"A support bundle of {200 * scale:,} MB", runs.mebibytes, 512, "MiB")
    table(HEADINGS, rows)
