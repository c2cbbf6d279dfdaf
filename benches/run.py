#!/usr/bin/env python3
"""Runs the benchmarks of docs/performance.md on loopback. Use `make bench` or `make soak`, which build what they need."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import api_server
import files
import reviews
import soak
import watcher
from common import Bench

PARTS = {
    "reviews": reviews.run,
    "replay": files.replay,
    "watcher": watcher.run,
    "latency": api_server.latency,
    "scan": api_server.scan,
    "limits": files.limits,
    "overload": soak.overload,
    "soak": soak.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="cargo's release folder")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    args = parser.parse_args()
    models = [
        line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    print(f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}", flush=True)
    for part in args.parts:
        print(f"\n## {part}", flush=True)
        with tempfile.TemporaryDirectory() as folder, Bench(args.release.resolve(), Path(folder)) as bench:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
