"""The figures of a comparison, for the field and for each plot, and how far to trust them."""

from typing import Any

import numpy as np

from tobaccostream.agronomy.change import judging
from tobaccostream.agronomy.change.settings import JUDGE
from tobaccostream.records import Mark, Survey
from tobaccostream.records.comparison import CHANGES, NOT_SEEN, Changes

FIGURES = ("change", "position")


def of(changes: Changes, still_bare: int) -> dict[str, Any]:
    """`still_bare` is the room that is left in the earlier day's bare areas, which list no places."""
    counts = {name.replace(" ", "_"): int((changes.change == name).sum()) for name in CHANGES}
    at_edge, growth = int(changes.is_at_edge.sum()), changes.growth[np.isfinite(changes.growth)]
    judged_survivors = counts["survived"] - at_edge
    return counts | {
        "survival_percent": percent(judged_survivors, judged_survivors + counts["died"]),
        "survived_at_edge": at_edge,
        "replanted_percent": percent(counts["new"], counts["new"] + counts["still_empty"] + still_bare),
        "still_bare_places": still_bare,
        "growth": round(float(np.median(growth)), 2) if len(growth) else None,
        "stunted": int(changes.is_stunted.sum()),
        "compared_percent": percent(len(changes) - counts["not_seen"], len(changes)),
    }


def percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def verdict(marks: list[Mark]) -> dict[str, Any]:
    return {
        "reliable": not marks,
        "unreliable_figures": [figure for figure in FIGURES if any(figure in mark.figures for mark in marks)],
        "unreliable_because": list(dict.fromkeys(mark.reason for mark in marks)),
    }


def inherited(said: dict[str, Any], name: str) -> list[Mark]:
    """Carry over the marks of a count, or of one of its plots. A doubt of its metres is one of its positions too."""
    marked = set(said["unreliable_figures"])
    figures = ("change",) * bool(marked & {"count", "stand"}) + ("position",) * bool(marked & {"metres", "position"})
    return [Mark(f"The {name} count is not reliable. {reason}", figures) for reason in said["unreliable_because"]]


def of_the_match(changes: Changes) -> list[Mark]:
    is_earlier = (changes.earlier_id > 0) | (changes.earlier_gap > 0)
    unmatched = int(np.bincount(is_earlier[changes.why == judging.UNMATCHED], minlength=2).max())  # each day lists them
    compared = int((changes.change != NOT_SEEN).sum())
    if unmatched <= JUDGE.unmatched_allowed * (unmatched + compared):
        return []
    reason = (
        f"{unmatched:,} places could be a row or a plant off between the two days, so they are left out, and the"
        " figures are of the rest alone. Fly the whole field in one recording, with more overlap."
    )
    return [Mark(reason, ("change",))]


def of_the_undecided(changes: Changes) -> list[Mark]:
    """Plants that are neither seen nor seen to be gone are more often dead, so survival comes out high."""
    reasons = [each.format("later") for each in (judging.GREEN, judging.SIGHTED, judging.COVERED)]
    plants = changes[changes.earlier_id > 0]
    undecided, decided = sum(int((plants.why == each).sum()) for each in reasons), int((plants.why == "").sum())
    if undecided <= max(JUDGE.undecided_allowed * (undecided + decided), JUDGE.few_undecided):
        return []
    reason = (
        f"The places of {undecided:,} earlier plants are green on the later day, with no plant counted, so they may be"
        " alive or dead. Check them on the later result's map, add the plants that it missed, and compare again."
    )
    return [Mark(reason, ("change",))]


def of_the_dates(earlier: Survey, later: Survey) -> list[Mark]:
    first, second = (each.run.flown_at and each.run.flown_at[:10] for each in (earlier, later))
    if not first or not second or first <= second:
        return []
    reason = (
        f"The earlier result was flown on {first}, after the later one on {second}, so deaths and new plants may have"
        " changed places. Give the results in the order flown."
    )
    return [Mark(reason, ("change",))]


def of_the_audits(earlier: Survey, later: Survey, whole: dict[str, Any]) -> list[Mark]:
    """A count that is good enough in itself may miss as many plants as have died."""
    marks = []
    for survey, name, key, taken_for in ((later, "later", "died", "dead"), (earlier, "earlier", "new", "new")):
        audit = survey.summary["audit"]
        missed = (audit["estimate"] - survey.count) * (whole["compared_percent"] or 0) / 100 if audit else 0
        if missed > max(JUDGE.audit_share * whole[key], 1) and audit["missed"] > 1:
            reason = (
                f"By its audit, the {name} count misses about {missed:,.0f} plants here, which may be among the"
                f" {whole[key]:,} taken for {taken_for}. Teach the model this field (`tobaccostream train`), and"
                " count again."
            )
            marks.append(Mark(reason, ("change",)))
    return marks


def of_a_plot(name: str, own: dict[str, Any]) -> list[Mark]:
    if (own["compared_percent"] or 0) >= 100 * JUDGE.plot_compared:
        return []
    share = f"Only {own['compared_percent']:.0f}%" if own["compared_percent"] else "None"
    return [Mark(f"{share} of {name} was seen on both days. Fly all of it each time.", ("change",))]


def notes(changes: Changes, whole: dict[str, Any]) -> list[str]:
    said = []
    if whole["not_seen"]:
        reasons, counts = np.unique(changes.why[changes.change == NOT_SEEN].astype(str), return_counts=True)
        listed = "; ".join(f"{reasons[each]}: {counts[each]:,}" for each in np.argsort(-counts, kind="stable"))
        said.append(f"{whole['not_seen']:,} places are in none of the figures ({listed}).")
    if whole["growth"] and whole["growth"] < JUDGE.shrunk:
        said.append(
            "The plants are smaller on the later day. Unless they were damaged, the results are in the wrong order."
        )
    return said
