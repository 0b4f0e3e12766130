import numpy as np
import pytest

from tests.scenes import flown
from tobaccostream.mapping import cameras
from tobaccostream.simulation import field
from tobaccostream.simulation.flight import Flight, Waypoint


@pytest.mark.parametrize("readout_s", [0, 0.03])
def test_flying_back_without_turning_does_not_bend_flat_ground(readout_s):
    route = [Waypoint(15, north, 9) for north in (8, 30, 8)]
    flight = Flight(route, speed=3, readout_s=readout_s)
    heights = cameras.stations(flown(field.plant((30, 38), seed=1), flight, every=18)[0])[1]
    assert np.ptp(heights) < 0.08 * heights.mean()
