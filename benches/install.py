"""A clean `cargo install`, from crates that have already been downloaded."""

from common import DATA, Bench, at_most, table


def run(bench: Bench) -> None:
    command = f"cargo install --quiet --offline --locked --path {DATA.parents[1]} --root . --target-dir target"
    runs = bench.in_turns([command], 1)[0]
    table(["Command", "Time", "CPU", "Peak memory"], [["cargo install", *runs.cells()]])
    at_most("A clean cargo install", [runs.seconds[0] / 60], 7, "minutes")
