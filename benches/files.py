"""`replay` on large files."""

import copy
import json
from collections.abc import Iterable

from common import REVIEW, Bench, Json, compact, table

POD: Json = REVIEW["request"]["object"]
MEGABYTE = 1_000_000


def write(bench: Bench, parts: Iterable[str]) -> None:
    with open(bench.folder / "input", "w") as file:
        file.writelines(parts)


def replay(bench: Bench) -> None:
    line, rows = compact(REVIEW) + "\n", []
    for megabytes in (200, 2000):
        count = megabytes * MEGABYTE // len(line)
        write(bench, (line for _ in range(count)))
        ours = bench.measure(f"{bench.binary} replay input", 5)
        bench.expect_checked(count)
        rows.append(
            [
                f"replay, {megabytes} MB",
                f"{ours.seconds:.2f} s",
                f"{ours.cpu_seconds:.2f} s",
                f"{ours.mebibytes:.0f} MiB",
            ]
        )
        if megabytes == 200:
            jq = bench.measure("jq empty input")
            rows.append(
                ["jq empty, 200 MB", f"{jq.seconds:.2f} s", f"{jq.cpu_seconds:.2f} s", f"{jq.mebibytes:.0f} MiB"]
            )
            ratio = jq.seconds / ours.seconds
    table(["Command", "Time", "CPU", "Peak memory"], rows)
    print(f"replay is {ratio:.1f} times as fast as jq")


def as_yaml(value: object, indent: str = "") -> str:
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{json.dumps(key)}:{as_yaml(it, indent + '  ')}" for key, it in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {as_yaml(it, indent + '  ').lstrip()}" for it in value)
    return " " + json.dumps(value)


def grown(containers: int, conditions: int) -> Json:
    review = copy.deepcopy(REVIEW)
    for pod in review["request"]["object"], review["request"]["oldObject"]:
        for part, key in ("spec", "containers"), ("status", "containerStatuses"):
            pod[part][key] = [{**pod[part][key][0], "name": f"c{index}"} for index in range(containers)]
        pod["status"]["conditions"] += [{"type": f"T{index}", "status": "True"} for index in range(conditions)]
    return review


def limits(bench: Bench) -> None:
    """Each input at two sizes, to show that the cost grows linearly."""
    rows = []

    def measure(name: str, records: int) -> None:
        run = bench.measure(f"{bench.binary} replay input", 1)
        bench.expect_checked(records)
        rows.append([name, f"{run.seconds:.2f} s", f"{run.mebibytes:.0f} MiB"])

    for containers, conditions in (5_000, 0), (20_000, 0), (1, 10_000), (1, 40_000):
        write(bench, [compact(grown(containers, conditions))])
        measure(
            f"A review with {containers:,} containers"
            if containers > 1
            else f"A review with {conditions:,} conditions",
            1,
        )
    forms = {
        "JSON": ('{"apiVersion": "v1", "items": [\n', json.dumps(POD, indent=4), ",\n", '], "kind": "List"}'),
        "YAML": ("apiVersion: v1\nitems:", as_yaml([POD]), "", "\nkind: List\n"),
    }
    for form, (head, item, comma, tail) in forms.items():
        for megabytes in 125, 500:
            count = megabytes * MEGABYTE // len(item)
            items = (
                (comma if index else "") + item.replace(POD["metadata"]["uid"], f"{index:036}")
                for index in range(count)
            )
            write(bench, (part for parts in ([head], items, [tail]) for part in parts))
            measure(f"A {megabytes} MB List in {form}", count)
    table(["Input", "Time", "Peak memory"], rows)
