from dataclasses import dataclass


@dataclass(frozen=True)
class Teaching:
    # What is taught
    least_checks: int = 10  # with fewer, too few are held out to judge by
    same_plant: float = 0.3  # plant widths: a click this near a counted plant's centre is that plant, with its box
    least_plants: int = 40  # with fewer checked, the count's surest make up the number, or "none" would be the lesson
    sure: float = 0.6  # the least confidence of those
    most_corrections: int = 400  # as many as a draw has cells; further ones add time and little else
    verge: float = 0.25  # plant widths inside an outline that are not taught as ground: an unchecked plant may reach in
    own_ground: float = 0.5  # plant widths round a centre, which are known not to be another plant's centre
    held_out: int = 5  # one check in so many

    # Carrying it to other looks
    other_looks: int = 4  # of one check
    most_looks: int = 120  # decoded beyond those in which the checks were made
    context: float = 2.5  # plant widths of picture kept round a check
    kept_px: float = 36  # a typical plant's width in what is kept
    widest_px: int = 640  # and the most that is kept, where the plants' size is not yet known
    search: float = 0.5  # plant widths from where the map puts a plant, in which its picture is looked for
    least_likeness: float = 0.6  # the correlation at which it is found

    # Training
    steps: int = 180  # few enough to wait for
    rate: float = 6e-4  # higher learns the field no better, and forgets more of other fields
    frozen_layers: int = 2  # the first, which see edges and colours, and take a third of a step's time to train
    crops: int = 9  # in a step, of four checks each
    drawn_crops: int = 3  # of drawn scenes beside them, on which the old model's answers are taught
    ground_weight: float = 3  # beside a plant's: few of a field's weeds are checked, and each must stand for many
    keeping: float = 2  # the weight of the drawn scenes
    drawn_scenes: int = 30
    plant_px: tuple[float, float] = (17, 38)  # the typical plant's widths: round those that a count scales it to
    on_plant: float = 0.5  # the share of a planted cell's crops that are sure to hold a plant
    least_ground: int = 25  # checked cells; with fewer, quilts stand in for the ground
    scrap: float = 1.1  # plant widths: the side of a quilt's scraps. They fade outwards, so each shows half of that
    odd_scale: float = 0.12  # the share of crops at other scales, where the scale search also looks

    # Judging
    judged_px: float = 26  # the typical plant's width
    fewer: float = 0.5  # errors, by which a model is better: less is one look of one plant, which is chance
    surer: float = 0.05  # with no more errors, a model is better if it is this much surer of the true plants


TEACH = Teaching()
