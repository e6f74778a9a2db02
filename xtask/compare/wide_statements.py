"""The items of the `wide` workload that are more than one query's answer: printing, scripts and writes."""

import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl
from model import PEERS, Item, Rows, Way
from wide_tables import Tables

TSV = "format csv, header false, delim '\t', quote '', use_tmp_file false"


def statements(tables: Tables) -> Iterator[Item]:
    for make in (printing, transform, multi_insert, script_of_queries, script_of_writes, show_tables):
        yield make(tables)


def each(script: list[str]) -> Way:
    return lambda peer: [row for statement in script for row in peer.run(statement) if statement.startswith("select")]


def printing(tables: Tables) -> Item:
    def counted(write: Callable[[Any, Any], object]) -> Way:
        def run(peer: Any) -> Rows:
            with subprocess.Popen(["wc", "-lc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter:
                write(peer, counter.stdin)
                return [counter.communicate()[0].decode().split()]

        return run

    into_file = "insert into function file({}, TSVRaw) from narrow select *"
    peers = {
        "duckdb": counted(lambda peer, pipe: peer.run(f"copy narrow to '/dev/fd/{pipe.fileno()}' ({TSV})")),
        "polars": counted(
            lambda peer, pipe: peer.frames["narrow"].sink_csv(pipe, separator="\t", include_header=False)
        ),
        "clickhouse": counted(lambda peer, pipe: peer.run(into_file.format(f"'/dev/fd/{pipe.fileno()}'"))),
    }
    return Item("printing", [tables.narrow()], "select * from narrow", peers, is_printed=True)


def transform(tables: Tables) -> Item:
    def through_pipes(peer: Any) -> Rows:
        """DuckDB writes to the script on one connection, and reads from it on another."""
        script = subprocess.Popen(["tr", "a-z", "A-Z"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

        def feed() -> None:
            assert script.stdin
            with script.stdin as pipe:
                peer.run(f"copy (select url, cents from events) to '/dev/fd/{pipe.fileno()}' ({TSV})")

        with script, ThreadPoolExecutor() as pool:
            assert script.stdout
            fed = pool.submit(feed)
            columns = "delim='\t', header=false, auto_detect=false, columns={u: string, c: bigint}"
            source = f"read_csv('/dev/fd/{script.stdout.fileno()}', {columns})"
            rows: Rows = peer.db.cursor().execute(f"select max(u), sum(c) from {source}").fetchall()
            fed.result()
        return rows

    upper = "select transform(url, cents) using 'tr a-z A-Z' as (u string, c bigint) from events"
    return Item("TRANSFORM", [tables.events()], f"select max(u), sum(c) from ({upper}) x", {"duckdb": through_pipes})


def multi_insert(tables: Tables) -> Item:
    branches = [
        ("id bigint, cents bigint", "select id, cents {} where kind = 'gift'"),
        ("id bigint, cents bigint", "select visitor, cents {} where score < 100"),
        ("shop int, cents bigint", "select shop, sum(cents) as cents {} group by shop"),
        ("kind string, cents bigint", "select kind, max(cents) as cents {} group by kind"),
    ]
    selects = [select.format("from events") for _, select in branches]

    def in_duckdb(peer: Any) -> Rows:
        copies = "".join(f"copy ({select}) to '{peer.scratch}/out{n}' ({TSV});" for n, select in enumerate(selects))
        read_once = "create temp table once as select id, visitor, shop, kind, cents, score from events"
        rows: Rows = peer.run(f"{read_once}; {copies.replace('from events', 'from once')} drop table once")
        return rows

    def in_polars(peer: Any) -> Rows:
        frames = enumerate(map(peer.context.execute, selects))
        pl.collect_all([rows.sink_csv(peer.scratch / f"out{n}", lazy=True) for n, rows in frames], engine="streaming")
        return []

    def totals(sources: list[str]) -> str:
        return " union all ".join(f"select count(*), sum(cents) from {source} x" for source in sources)

    inserts = " ".join(f"insert overwrite table out{n} {select.format('')}" for n, (_, select) in enumerate(branches))
    return Item(
        "multi-insert",
        [tables.events()],
        f"from events {inserts}",
        {"duckdb": in_duckdb, "polars": in_polars},
        setup={"skep": ";".join(f"create table out{n} ({columns})" for n, (columns, _) in enumerate(branches))},
        check=(totals([f"out{n}" for n in range(len(branches))]), totals([f"({select})" for select in selects])),
    )


def script_of_queries(tables: Tables) -> Item:
    shapes = [
        "select count(*) from brief where cents > {}",
        "select kind, sum(cents) s from brief where id > {} group by kind order by s desc limit 1",
        "select id, upper(kind) from brief where id = {}",
        "select max(a.cents) from brief a join brief b on a.id = b.visitor where b.id > {}",
    ]
    script = [shapes[n % len(shapes)].format(n % 900) for n in range(tables.pick(10, 1000))]
    return Item(
        "script of queries", [Tables("small").events("brief")], ";\n".join(script), dict.fromkeys(PEERS, each(script))
    )


def script_of_writes(tables: Tables) -> Item:
    """Only DuckDB also syncs each statement to the disk."""
    steps = [
        "create table step (k int, v string)",
        "insert into step values (1, 'one'), ({0}, 'many')",
        "insert into step select k + {0}, upper(v) from step",
        "select sum(k), min(v) from step",
        "drop table step",
    ]
    script = [steps[n % len(steps)].format(n) for n in range(tables.pick(10, 1000))]
    return Item("script of writes", [], ";\n".join(script), {"duckdb": each(script)})


def show_tables(tables: Tables) -> Item:
    names = [f"t{n:05}" for n in range(tables.pick(10, 10_000))]
    in_duckdb = "".join(f"create table crowd.{name} (k int);" for name in names)
    in_skep = ";\n".join(f"create external table crowd.{name} (k int) location 'crowd'" for name in names)

    def in_polars(peer: Any) -> Rows:
        peer.crowd = pl.SQLContext({name: pl.LazyFrame({"k": [1]}) for name in names})
        return []

    return Item(
        "SHOW TABLES",
        [],
        "show tables in crowd",
        {"duckdb": "show tables from crowd", "polars": lambda peer: peer.collect(peer.crowd.execute("show tables"))},
        setup={
            "skep": f"create database crowd; {in_skep}",
            "duckdb": f"begin; create schema crowd; {in_duckdb} commit",
            "polars": in_polars,
        },
    )
