"""A comparison's summary in plain words, for the terminal, the report and the dashboard."""

from typing import Any


def headline(summary: dict[str, Any]) -> str:
    marked = summary["unreliable_figures"]
    others = " and ".join(marked).replace("_", " ")
    mark = " (NOT RELIABLE)" if "change" in marked else f" ({others} NOT RELIABLE)" if marked else ""
    return f"{summary['died']:,} plant{'' if summary['died'] == 1 else 's'} died, {summary['new']:,} new{mark}"


def facts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a label and a value for each figure that is known."""
    at_edge = ", without {survived_at_edge:,} at the edge of the later view" if summary["survived_at_edge"] else ""
    still_bare = ", and room for {still_bare_places:,} in bare areas" if summary["still_bare_places"] else ""
    replaced = ", of which {replaced:,} have been replaced" if summary.get("replaced") else ""
    lines = [
        ("Survival", "survival_percent", "{survival_percent}%" + at_edge),
        ("Survived", "survived", "{survived:,}, of which {stunted:,} stunted"),
        ("Died", "died", "{died:,}" + replaced),
        ("Replanted", "replanted_percent", "{new:,}, or {replanted_percent}% of the places that were empty"),
        ("Still empty", "still_empty", "{still_empty:,}" + still_bare),
        ("Growth", "growth", "{growth:.2f} times as wide"),
        ("Compared", "compared_percent", "{compared_percent}% of the places that either day shows"),
    ]
    return [(label, text.format(**summary)) for label, key, text in lines if summary[key] is not None]


def occasion(summary: dict[str, Any]) -> str:
    flown = (summary[day]["flown_at"] for day in ("earlier", "later"))
    first, last = (f"flown on {each[:10]}" if each else "no date" for each in flown)
    return f"From {summary['results'][0]} ({first}) to {summary['results'][-1]} ({last})."


def closing(summary: dict[str, Any]) -> str:
    rows = facts(summary) + [(plot["name"], _plot(plot)) for plot in summary["plots"]]
    rows += [(each["result"], _date(each)) for each in summary["stand_over_time"] if not each["plot"]]
    width = max(len(label) for label, _ in rows)
    lines = [headline(summary), *(f"  {label:{width}}  {value}" for label, value in rows)]
    lines += [f"Note: {warning}" for warning in summary["warnings"]]
    return "\n".join("".join(each if each.isprintable() else "?" for each in line) for line in lines)


def _plot(plot: dict[str, Any]) -> str:
    survival = "" if plot["survival_percent"] is None else f", a survival of {plot['survival_percent']}%"
    return f"{plot['died']:,} died, {plot['new']:,} new{survival}{'' if plot['reliable'] else ' (NOT RELIABLE)'}"


def _date(row: dict[str, Any]) -> str:
    return f"{row['standing']:,} standing in the {row['places']:,} places that every date shows"
