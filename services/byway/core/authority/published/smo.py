"""An SVM's dual, by sequential minimal optimisation with second-order choice of pairs, as in LIBSVM.

A grid search solves it for many penalties on one kernel. Here each starts from the answer to the one before.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from byway.core.authority.evidence import Floats

# LIBSVM's own three.
_TOLERANCE, _LEAST_CURVATURE, _MOST_STEPS = 1e-3, 1e-12, 10_000_000
_FAR = 1e30


def solutions(
    kernel: NDArray[np.float32], familiar: Floats, penalties: Sequence[float]
) -> Iterator[tuple[Floats, float]]:
    """For each penalty: every example's coefficient, and the intercept. The two classes weigh the same.

    The `kernel` has a diagonal of 1.
    """
    side = 2 * familiar - 1
    bound = side * len(side) / (2 * np.where(side > 0, familiar.sum(), (1 - familiar).sum()))
    low, high = np.minimum(bound, 0), np.maximum(bound, 0)
    # In units of the penalty, so that one solution is within the bounds of the next.
    coefficients, decisions = np.zeros((2, len(side)))
    for penalty in penalties:
        residuals = side / penalty - decisions
        _optimise(kernel, low, high, coefficients, residuals, _TOLERANCE / penalty)
        decisions = side / penalty - residuals
        rising, falling = coefficients < high, coefficients > low
        if (free := rising & falling).any():
            intercept = residuals[free].mean()
        else:
            intercept = (residuals[rising].max() + residuals[falling].min()) / 2
        yield penalty * coefficients, penalty * float(intercept)


# These flags let the compiler vectorise a maximum, and change no rounding.
@njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "nsz"})
def _optimise(
    kernel: NDArray[np.float32],
    low: Floats,
    high: Floats,
    coefficients: Floats,
    residuals: Floats,
    tolerance: float,
) -> None:
    """Moves weight between two coefficients, until none that can rise has the higher residual."""
    merits = np.empty(len(low))
    for _ in range(_MOST_STEPS):
        for at in range(len(low)):
            merits[at] = residuals[at] - _FAR * (coefficients[at] >= high[at])
        up = _best(merits)
        top, near, violated = residuals[up], kernel[up], 0
        for at in range(len(low)):
            gap = max(top - residuals[at], 0.0) * (coefficients[at] > low[at])
            violated += gap >= tolerance
            merits[at] = gap * gap / max(2.0 - 2.0 * near[at], _LEAST_CURVATURE)
        if not violated:
            return
        down = _best(merits)
        step = (top - residuals[down]) / max(2.0 - 2.0 * near[down], _LEAST_CURVATURE)
        rise, fall = high[up] - coefficients[up], coefficients[down] - low[down]
        step = min(step, rise, fall)
        coefficients[up] = high[up] if step == rise else coefficients[up] + step
        coefficients[down] = low[down] if step == fall else coefficients[down] - step
        other = kernel[down]
        for at in range(len(low)):
            residuals[at] -= step * (np.float64(near[at]) - other[at])


@njit(inline="always")
def _best(merits: Floats) -> int:
    top = -_FAR
    for at in range(len(merits)):
        top = merits[at] if merits[at] > top else top
    at = len(merits) - 1
    while merits[at] < top:
        at -= 1
    return at
