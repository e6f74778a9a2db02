"""Usage: compare.py orc|parquet HIVE_FOLDER SKEP_FOLDER. Fails unless pyarrow reads the same rows from both."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet


def read(kind: str, folder: str) -> tuple[pa.Table, set[str]]:
    """The rows of a folder's files in order, and the codecs that they use."""
    files = [file for file in Path(folder).iterdir() if file.name[0] not in "._"]
    if kind == "orc":
        opened = [pyarrow.orc.ORCFile(file) for file in files]
        codecs = {file.compression for file in opened}
    else:
        opened = [pyarrow.parquet.ParquetFile(file) for file in files]
        codecs = {file.metadata.row_group(0).column(0).compression for file in opened}
    # pyarrow knows neither timestamps outside the years 1677 to 2262 nor Hive's Julian dates.
    names = (opened[0].schema if kind == "orc" else opened[0].schema_arrow).names
    table = pa.concat_tables(
        file.read(columns=[name for name in names if not name.startswith("far_")]) for file in opened
    )
    return table.sort_by("id"), codecs


def texts(column: pa.ChunkedArray) -> list[str]:
    """As text, NaN equals itself and a timestamp keeps its nanoseconds."""
    plain = column.cast(pa.string()) if pa.types.is_timestamp(column.type) else column
    return [repr(value) for value in plain.to_pylist()]


def main(kind: str, hive_folder: str, skep_folder: str) -> None:
    (expected, hive_codecs), (found, skep_codecs) = read(kind, hive_folder), read(kind, skep_folder)
    if (hive_codecs, expected.column_names) != (skep_codecs, found.column_names):
        sys.exit(f"Hive wrote {hive_codecs} {expected.column_names}, and Skep {skep_codecs} {found.column_names}")
    for name in expected.column_names:
        for row, (hives, skeps) in enumerate(zip(texts(expected[name]), texts(found[name]), strict=True)):
            if hives != skeps:
                sys.exit(f"{name} in row {row} is {hives[:200]} in Hive's file, and {skeps[:200]} in Skep's")


if __name__ == "__main__":
    main(*sys.argv[1:])
