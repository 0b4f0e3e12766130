"""The files of a comparison."""

import json

from tobaccostream.agronomy.change import series
from tobaccostream.outputs import layers, tables
from tobaccostream.outputs.change import report
from tobaccostream.records.comparison import Comparison, as_layer

PLOT_COLUMNS = (
    *("plot_name", "survived", "died", "new", "still_empty", "not_seen", "survival_percent", "replanted_percent"),
    *("growth", "stunted", "compared_percent", "survived_at_edge", "still_bare_places", "replaced"),
    *("reliable", "unreliable_because"),
)


def of(comparison: Comparison) -> dict[str, bytes]:
    summary, columns, made = comparison.summary, comparison.changes.columns(), {}
    if any(each is not None for each in columns["lat"]):
        made["changes.geojson"] = layers.as_json(as_layer(columns))
    safe = {name: tables.as_text(name) for name in set(columns["plot"])}
    columns["plot"] = [safe[name] for name in columns["plot"]]
    made["changes.csv"] = tables.as_csv(list(columns), zip(*columns.values()))
    if summary["plots"]:
        made["plots.csv"] = _plots_csv(comparison)
    if summary["stand_over_time"]:
        made["stand.csv"] = tables.records_as_csv(summary["stand_over_time"], series.COLUMNS)
    made |= report.files(comparison)
    return made | {"summary.json": json.dumps(summary, indent=2).encode() + b"\n"}  # last, so it vouches for the rest


def _plots_csv(comparison: Comparison) -> bytes:
    rows = []
    for plot in comparison.summary["plots"]:
        own = {key + "_given" * (key in PLOT_COLUMNS): value for key, value in plot["attributes"].items()}
        said = plot | {"plot_name": plot["name"], "unreliable_because": " ".join(plot["unreliable_because"])}
        rows.append(own | {key: said[key] for key in PLOT_COLUMNS})
    attributes = dict.fromkeys(key for row in rows for key in row if key not in PLOT_COLUMNS)
    return tables.records_as_csv(rows, [*attributes, *PLOT_COLUMNS])
