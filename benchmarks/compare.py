"""Compare simulated fields on two days: `python benchmarks/compare.py [pairs|different|regular|rendered|large]...`.

pairs: scripted flights over one field. different: over two fields, which must never compare reliably. regular: over one
machine-regular field. rendered: with pictures, and so with the detector. large: 70,000 plants, by the command.
The default seeds were never tuned on; --seed gives others.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import building
import inputs
import numpy as np
from speed import timed

import tobaccostream
from tobaccostream.simulation import season_footage, seasons
from tobaccostream.simulation.season_footage import ORTHOMOSAIC, PHOTOS, VIDEO

KINDS = [(VIDEO, VIDEO), (VIDEO, PHOTOS), (ORTHOMOSAIC, VIDEO), (VIDEO, ORTHOMOSAIC), (VIDEO, VIDEO), (PHOTOS, VIDEO)]
ON_TERRACES = 4  # of those


def compared(*results):
    try:
        return tobaccostream.compare(*results)
    except tobaccostream.InputError:
        return None


def told(about, comparison, outcome):
    died, new = outcome.died, outcome.new
    print(
        f"  {about}: deaths F1 {died.f1:.3f} of {died.owed}; replanted {new.error:+.0%} of {new.owed};"
        f" {outcome.mispaired} of {outcome.survivors} survivors mispaired"
        + "".join(f"\n    MARKED: {reason}" for reason in comparison.summary["unreliable_because"])
    )
    return outcome, comparison.reliable


def summed_up(name, results, tried):
    outcomes = [outcome for outcome, _ in results]
    died = seasons.Tally(*np.sum([list(vars(each.died).values()) for each in outcomes], axis=0))
    new = seasons.Tally(*np.sum([list(vars(each.new).values()) for each in outcomes], axis=0))
    print(
        f"{name}: {sum(reliable for _, reliable in results)} of {tried} reliable, {tried - len(results)} refused."
        f" Deaths F1 {died.f1:.3f}, at worst {min(each.died.f1 for each in outcomes):.3f}. Replanted {new.error:+.1%},"
        f" at worst {max((each.new.error for each in outcomes), key=abs):+.1%}."
        f" {sum(each.mispaired for each in outcomes)} of {sum(each.survivors for each in outcomes)} mispaired."
    )


def pairs(seed, name="pairs", **fixed):
    results = []
    for number, dead in enumerate(np.linspace(0.03, 0.4, 10)):
        ground = "terraces" if number == 5 else ("flat", "hill")[number % 2]
        flown = seasons.pair(seed + number, ground, dead=dead, **fixed)
        if comparison := compared(flown.surveyed(0), flown.surveyed(1)):
            results.append(told(flown.about, comparison, seasons.scored_pair(comparison, flown)))
        else:
            print(f"  {flown.about}: REFUSED")
    summed_up(name, results, 10)


def regular(seed):
    pairs(seed + 100, "regular", irregularity=0)


def different(seed):
    """Both fields have one spacing, heading and place on the earth. Half are machine-regular."""
    outcomes = []
    for number in range(20):
        flown = seasons.pair(seed + 200 + number, irregularity=0 if number % 2 else None)
        other = seasons.pair(seed + 200 + number, irregularity=0 if number % 2 else None, other_field=True)
        comparison = compared(flown.surveyed(0), other.surveyed(1))
        outcomes.append("refused" if not comparison else "RELIABLE" if comparison.reliable else "marked")
    print("different:", ", ".join(f"{outcomes.count(each)} {each}" for each in ("refused", "marked", "RELIABLE")))


def rendered(seed):
    results = []
    for number, kinds in enumerate(KINDS):
        with tempfile.TemporaryDirectory() as scratch:
            season, days = season_footage.rendered(seed + 300 + number, kinds, Path(scratch), number == ON_TERRACES)
            comparison = compared(*(tobaccostream.count(each.path) for each in days))
        about = " and ".join(kinds) + " on terraces" * (number == ON_TERRACES)
        if comparison:
            results.append(told(about, comparison, season_footage.scored(comparison, season, *days)))
        else:
            print(f"  {about}: REFUSED")
    summed_up("rendered", results, len(KINDS))


def large(_):
    """It has one seed, as its results take over a minute to build."""
    flown, results = building.scripted_days(), [inputs.built(f"{day}-70000") for day in ("earlier", "later")]
    with tempfile.TemporaryDirectory() as scratch:
        seconds, megabytes, _ = timed(sys.executable, "-m", "tobaccostream", "compare", *results, "--out", scratch)
    comparison = tobaccostream.compare(*results)
    told(f"{comparison.earlier.count:,} plants", comparison, seasons.scored_pair(comparison, flown))
    print(f"large: {seconds:.1f} s and {megabytes:.0f} MB for the command")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (pairs, different, regular, rendered, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=8000)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.seed)
