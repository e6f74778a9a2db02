"""The README's chart: a row for each workload, a dot for each item, and a bar to their geometric mean."""

import math
from statistics import geometric_mean
from xml.sax.saxutils import escape

from engines import Failed
from race import Result
from report import times

TITLES = {
    "text": "Scans of text",
    "orc": "Scans of ORC",
    "parquet": "Scans of Parquet",
    "tpch-text": "TPC-H on text",
    "tpch-parquet": "TPC-H on Parquet",
    "tpcds-text": "TPC-DS on text",
    "tpcds-parquet": "TPC-DS on Parquet",
    "wide-large": "Other shapes, large",
    "wide-small": "Other shapes, small",
    "partitions": "20,000 partitions",
    "write": "A partitioned write",
}
LEGEND = (
    "A dot is a query, against the best of DuckDB, Polars, DataFusion and ClickHouse. A bar is their geometric mean."
)
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 170, 690, 62, 30
# These have enough contrast on both a white and a black page, so the chart needs no background.
INK, WIN, LOSS = "#768390", "#2f81f7", "#e5534b"


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(words)}</text>'


def colour(ratio: float) -> str:
    return WIN if ratio >= 1 else LOSS


def svg(races: dict[str, dict[str, Result]]) -> str:
    rows = {title: [of.ratio for of in races[name].values()] for name, title in TITLES.items() if races.get(name)}
    if not rows:
        raise Failed("no workload of the chart has a saved result")
    powers = [math.log2(ratio) for ratios in rows.values() for ratio in ratios]
    least, most = math.floor(min(-1, *powers)), math.ceil(max(1, *powers))
    bottom = TOP + ROW * len(rows)

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - least) / (most - least)

    parts = [
        text(0, 18, "Skep's speed over that of the fastest peer", more='font-size="16" font-weight="600"'),
        text(0, 38, LEGEND),
    ]
    for power in range(least, most + 1):
        at, opacity = x(2**power), 0.25 if power else 1
        parts.append(f'<path d="M{at:.1f} {TOP}V{bottom}" stroke="{INK}" stroke-opacity="{opacity}"/>')
        parts.append(text(at, bottom + 18, f"{2**power}×" if power >= 0 else f"1/{2**-power}", "middle"))
    for number, (title, ratios) in enumerate(rows.items()):
        y, mean = TOP + ROW * (number + 0.5), geometric_mean(ratios)
        parts.append(text(0, y + 4, title))
        bar = f'd="M{x(1):.1f} {y}H{x(mean):.1f}" stroke="{colour(mean)}"'
        parts.append(f'<path {bar} stroke-width="18" stroke-opacity="0.3"/>')
        for at, ratio in enumerate(sorted(ratios)):
            spread = (at % 3 - 1) * 5 if len(ratios) > 3 else 0
            parts.append(f'<circle cx="{x(ratio):.1f}" cy="{y + spread}" r="2.5" fill="{colour(ratio)}"/>')
        parts.append(text(WIDTH, y + 4, f"{times(mean)}×", "end", f'font-weight="600" fill="{colour(mean)}"'))
    parts.append(text(x(1) - 8, bottom + 38, "← slower", "end", f'fill="{LOSS}"'))
    parts.append(text(x(1) + 8, bottom + 38, "faster →", more=f'fill="{WIN}"'))
    size = f'width="{WIDTH}" height="{bottom + 46}" viewBox="0 0 {WIDTH} {bottom + 46}"'
    style = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])
