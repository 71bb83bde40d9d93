"""The scale on which a project's errors are of one size, whatever the value."""

from dataclasses import dataclass

import numpy as np

from ....._core.arrays import Floats

LARGEST = 1e100
EVIDENCE = 5.0
"""The log likelihood by which errors that grow with the value must beat errors of one size."""
KNEES = 0.01, 0.1, 0.3, 0.6
"""The quantiles of the values that are tried as the size from which errors grow."""
AT_THE_END = 0.015, 10
"""The share and the number of votes at the largest value that show it to be the end of a rating scale."""


@dataclass(frozen=True)
class Scale:
    """Linear up to about `knee` on both sides of zero, and logarithmic beyond. None is linear throughout.

    A rating scale has an `end`, the largest size that it offers.
    """

    knee: float | None = None
    end: float = 0.0

    def forward(self, values: Floats) -> Floats:
        return values if self.knee is None else np.arcsinh(np.clip(values / self.knee, -LARGEST, LARGEST))

    def back(self, values: Floats) -> Floats:
        return values if self.knee is None else np.sinh(values) * self.knee

    def signs(self, values: Floats) -> Floats:
        """What turns these values into sizes, since a proportional bias makes -10 smaller as it does 10."""
        return np.where((values < 0) & (self.knee is not None), -1.0, 1.0)

    def slope(self, values: Floats) -> float:
        """The length of a step of 1, at the median size of these values."""
        return 1.0 if self.knee is None else float(np.hypot(self.knee, np.median(np.abs(values))))


def fitted_scale(labels: Floats, values: Floats) -> Scale:
    """The scale under which the votes' distances from their tasks' values differ least.

    Their logarithms are taken to follow a Laplace distribution, so that a typo has little say.
    """
    if end := _rating_end(labels):
        return Scale(end=end)
    errors = np.abs(labels - values)
    sizes, logs = np.abs(values[errors > 0]), np.log(errors[errors > 0])
    if not sizes.any():
        return Scale()

    def log_likelihood(left: Floats) -> float:
        return -len(left) * np.log(np.abs(left - np.median(left)).mean() + 0.01)

    knees = np.quantile(sizes[sizes > 0], KNEES) * (0.1, 1, 1, 1)
    fits = [log_likelihood(logs - np.log(np.hypot(knee, sizes))) for knee in knees]
    return Scale(float(knees[np.argmax(fits)]) if max(fits) > log_likelihood(logs) + EVIDENCE else None)


def _rating_end(labels: Floats) -> float:
    """The size at which the answers stop abruptly, if many of them have it; otherwise 0."""
    sizes, (share, count) = np.abs(labels), AT_THE_END
    end = np.quantile(sizes, 1 - share, method="higher")
    return float(end * ((sizes == end).sum() >= max(share * len(sizes), count, 10 * (sizes > end).sum())))
