"""Solve the sparse, symmetric systems of a graph."""

import numpy as np

DENSE_UNKNOWNS = 1000  # up to here NumPy has solved ten systems before SciPy's solver is even imported


def solve(rows: np.ndarray, columns: np.ndarray, entries: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return x with A x = `wanted`. A is positive definite, and is the sum of the entries at their places."""
    size = len(wanted)
    if size <= DENSE_UNKNOWNS:
        return np.linalg.solve(np.bincount(rows * size + columns, entries, size * size).reshape(size, size), wanted)
    from scipy import sparse
    from scipy.sparse.linalg import splu

    matrix = sparse.csc_array((entries, (rows, columns)), (size, size))
    return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve(wanted)
