#!/usr/bin/env python3
"""Runs the benchmarks of docs/performance.md on loopback. Use `make bench` or `make soak`, which build what they need."""

import argparse
import os
import platform
from pathlib import Path

import api_server
import commands
import files
import growth
import install
import outage
import reviews
import soak
import watcher
from common import BUDGETS, Bench, table

PARTS = {
    "reviews": reviews.run,
    "replay": files.replay,
    "lists": files.lists,
    "bundle": files.bundle,
    "pods": watcher.pods,
    "custom": watcher.custom_resources,
    "events": watcher.events,
    "services": watcher.services,
    "outage": outage.run,
    "latency": api_server.latency,
    "commands": commands.run,
    "growth": growth.run,
    "install": install.run,
    "overload": soak.overload,
    "soak": soak.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="cargo's target folder")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], help="multiples of the usual sizes")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    models = [
        line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    print(f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}", flush=True)
    try:
        for part in args.parts:
            print(f"\n## {part} (load average {os.getloadavg()[0]:.1f})", flush=True)
            with Bench(args.target.resolve(), args.scales, args.rounds) as bench:
                PARTS[part](bench)
    finally:
        # A part that fails must not cost the results of the hour before it.
        if BUDGETS:
            print("\n## budgets")
            table(["Work", "Measured", "Budget", "Held"], BUDGETS)


if __name__ == "__main__":
    main()
