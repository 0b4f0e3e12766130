"""A summary in plain words, for the terminal, the report and the dashboard."""

from typing import Any


def headline(summary: dict[str, Any]) -> str:
    count = summary["count"]
    marked = summary["unreliable_figures"]
    mark = " (NOT RELIABLE)" if "count" in marked else f" ({' and '.join(marked)} NOT RELIABLE)" if marked else ""
    return f"{count:,} tobacco plant{'' if count == 1 else 's'}{mark}"


def facts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a label and a value for each figure that is known."""
    lines = [
        ("Missing plants", "missing_plants", "{missing_plants:,} (a stand of {stand_percent}%)"),
        (
            "Density",
            "plants_per_ha",
            "{plants_per_ha:,} a hectare ({plants_per_mu:,} a mu, {plants_per_acre:,} an acre)",
        ),
        ("Planted area", "planted_area_ha", "{planted_area_ha:.3f} ha, of {area_covered_ha:.3f} ha seen"),
        ("Rows", "row_count", "{row_count:,}"),
        ("Spacing", "row_spacing_m", "{row_spacing_m:.2f} m between rows, {plant_spacing_m:.2f} m along them"),
        ("Plant width", "plant_width_m", "{plant_width_m:.2f} m ± {plant_width_sd_m:.2f} m"),
        ("Outside the boundary", "plants_outside", "{plants_outside:,} plants, not in the count"),
        ("Ground count", "expected", "{expected:,}: relative error {relative_error:+.2%}, accuracy {accuracy:.2%}"),
        ("Scale", "scale_from", "from {scale_from}"),
    ]
    known = [(label, text.format(**summary)) for label, key, text in lines if summary[key] is not None]
    if summary["possible_doubles"] or summary["stretches"] > 1:
        known.append(("Possible doubles", "{possible_doubles:,} (stretches: {stretches})".format(**summary)))
    if summary["corrections"]:
        known.append(("Corrected by hand", f"{len(summary['corrections'])} changes"))
    return known


def model_error(summary: dict[str, Any]) -> str:
    """Say how wrong the model was on real pictures that it never trained on."""
    trials = [
        "{set}: {relative_error:+.1%} ({missed} missed and {false} false of {plants})".format(**each)
        for each in summary["model"].get("unseen", [])
    ]
    if not trials:
        return "This model's error on unseen pictures has not been recorded. Check the close-ups."
    return (
        f"The model's count error on real photos that it never trained on: {'; '.join(trials)}."
        " It has not been measured on real drone video of tobacco."
    )


def closing(summary: dict[str, Any]) -> str:
    parts = summary["plots"] or summary["blocks"][: 20 * (len(summary["blocks"]) > 1)]
    rows = facts(summary) + [(part["name"], f"{part['count']:,} plants") for part in parts]
    width = max((len(label) for label, _ in rows), default=0)
    lines = [headline(summary), *(f"  {label:{width}}  {value}" for label, value in rows)]
    lines += [f"Note: {warning}" for warning in summary["warnings"]]
    return "\n".join("".join(each if each.isprintable() else "?" for each in line) for line in lines)
