# What the shipped models were trained on. The sets and their licences are in README.md beside this file.
# `weight` is a set's share of the training crops; `hold_out` pictures are never trained on.
path: ../../shared/data
synthetic: 0.47
mixture:
  - images: mardan/train/images
    weight: 0.28
    cut_outs: mardan/train/plants
    hold_out: ["05", "16", "28", "56", "74"]
  - images: canopy/train/images
    weight: 0.16
  - images: close-ups/images
    weight: 0.04
    cut_outs: by colour
  - images: no-tobacco
    weight: 0.03
  - images: mulch
    weight: 0.02
    hold_out: ["01", "04", "07", "10"]
