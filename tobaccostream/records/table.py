"""A table of arrays."""

from typing import Any, Self

import numpy as np


class Table:
    """A frozen dataclass of arrays with one row a thing."""

    def __post_init__(self) -> None:
        if len({len(column) for column in vars(self).values()}) > 1:
            raise ValueError(f"the columns of {type(self).__name__} differ in length")

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def __add__(self, other: Self) -> Self:
        return type(self)(**{k: np.concatenate([v, getattr(other, k)]) for k, v in vars(self).items()})
