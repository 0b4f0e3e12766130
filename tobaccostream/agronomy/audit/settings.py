from dataclasses import dataclass


@dataclass(frozen=True)
class Auditing:
    cell_places: int = 2  # a whole cell can be wrong, so ±2% from 500 plants needs cells as small as this
    clearing: float = 0.7  # cell widths from any planting place, beyond which ground makes a cell of its own
    verge: float = 1.8  # cell widths: empty ground this near the crop may be its missed last row, and is drawn as often
    far: float = 8  # cell widths, beyond which all open ground is drawn alike
    open_weight: float = 0.4  # of all the ground further off together, beside the crop
    doubt_weight: float = 0.25  # shared out among the doubtful cells; more would thin the draw everywhere else
    sure: float = 0.6  # a plant with less confidence is doubtful
    reach_heights: float = 3  # ground further than this from under the camera is seen too flat to count or check
    most_cells: int = 2_000_000  # of empty ground
    edge: float = 0.7  # plant widths: nearer than this to a picture's edge, a plant may rightly go uncounted
    places: int = 490  # in one draw
    cells: int = 400
    open_cells: int = 100
    spread_cells: int = 2  # of empty ground with plants in them; one may be a stray
    a_crop: int = 30  # plants; fewer say nothing of where the crop is
    resamples: int = 8000


AUDIT = Auditing()
