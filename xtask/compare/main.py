"""Times Skep beside DuckDB, Polars, DataFusion and ClickHouse on the same files, and checks the answers."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import chart
import scale
import tpcds
import tpch
import wide
from engines import Failed
from model import CACHE, Item, finish
from race import Method, Result, Workload, race
from report import Results, print_growth, print_race

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = {
    "text": Workload(partial(tpch.scans, "textfile"), is_cold=True),
    "parquet": Workload(partial(tpch.scans, "parquet"), is_cold=True),
    "orc": Workload(partial(tpch.scans, "orc"), is_cold=True),
    "tpch-text": Workload(partial(tpch.queries, "textfile"), is_cold=True),
    "tpch-parquet": Workload(partial(tpch.queries, "parquet"), is_cold=True),
    "partitions": Workload(tpch.partitions, is_cold=True),
    "write": Workload(tpch.write, is_cold=True),
    "wide-small": Workload(partial(wide.items, "small")),
    "wide-large": Workload(partial(wide.items, "large")),
    "tpcds-parquet": Workload(partial(tpcds.queries, "parquet")),
    "tpcds-text": Workload(partial(tpcds.queries, "textfile")),
    "hive": Workload(tpch.scans_beside_hive, is_cold=True),
}
GROUPS = {"wide": ["wide-small", "wide-large"], "all": [*WORKLOADS, "scale"]}
Outcome = TypeVar("Outcome", Result, scale.Growth)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask compare", description=__doc__)
    names = [*WORKLOADS, "scale", *GROUPS]
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(names)}; none prints saved results"
    )
    parser.add_argument("--only", action="append", metavar="ITEM", help="an item to run; may be repeated")
    parser.add_argument("--program", type=Path, metavar="PATH", help="the skep to time, instead of a new release build")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, which suits a busy machine")
    parser.add_argument("--runs", type=int, default=3, help="take the best of so many (default: 3)")
    parser.add_argument(
        "--keep-peers", action="store_true", help="take the peers' times and answers from saved results"
    )
    parser.add_argument("--results", type=Path, metavar="FILE", help="where results are saved, instead of in the cache")
    parser.add_argument("--chart", action="store_true", help="write docs/speed.svg from the saved results")
    parser.add_argument("--scale", type=float, default=10, help="the larger scale of `scale` (default: 10)")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(names):
        parser.error(f"no such workload: {', '.join(unknown)}")
    options.workloads = [name for given in options.workloads for name in GROUPS.get(given, [given])]
    options.results = options.results or CACHE / ("cpu.json" if options.cpu else "wall.json")
    return options


def run(options: argparse.Namespace, results: Results) -> bool:
    """Whether every answer agreed."""
    if not options.program:
        finish("cargo", "build", "--release", "--package", "skep-cli", cwd=ROOT)
    program = options.program or ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/skep"
    # The judge has no optimizing compiler, so as to start soon.
    hive = ["env", "_JAVA_OPTIONS=-XX:TieredStopAtLevel=4", os.environ["XTASK"], "hive"]
    method = Method(str(program.resolve()), hive, options.cpu, options.runs)
    verdicts: list[bool] = []

    def is_chosen(item: Item) -> bool:
        return not options.only or item.name in options.only

    def saved(outcomes: Iterator[tuple[str, Outcome]], into: dict[str, Outcome]) -> Iterator[tuple[str, Outcome]]:
        for name, outcome in outcomes:
            into[name] = outcome
            results.save(options.results)
            verdicts.append(outcome.agrees)
            yield name, outcome

    for name in options.workloads:
        if name == "scale":
            print_growth(saved(scale.grow(method, options.scale, is_chosen), results.growth))
        elif items := list(filter(is_chosen, WORKLOADS[name].items())):
            known = results.races.setdefault(name, {})
            print_race(name, saved(race(WORKLOADS[name], items, method, known if options.keep_peers else {}), known))
    if not verdicts:
        raise Failed("no item has that name")
    return all(verdicts)


def main() -> bool:
    options = arguments()
    os.environ["TZ"] = "UTC"
    results = Results.load(options.results)
    is_right = True
    if options.workloads:
        is_right = run(options, results)
    elif not results.races and not results.growth:
        raise Failed(f"{options.results} has no results: name a workload, or see --help")
    else:
        for name in filter(results.races.get, WORKLOADS):
            print_race(name, results.races[name].items())
        if results.growth:
            print_growth(results.growth.items())
    if options.chart:
        (ROOT / "docs/speed.svg").write_text(chart.svg(results.races))
    return is_right


if __name__ == "__main__":
    try:
        sys.exit(not main())
    except Failed as failure:
        sys.exit(str(failure))
