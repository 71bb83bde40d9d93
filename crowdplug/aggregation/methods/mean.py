from ...votes import Votes
from ..fit import Fit
from ..numeric import ForNumbers, Measurements, number_fit
from ..runtime import Runtime


class Mean(ForNumbers):
    """The mean of each task's numbers."""

    name = "mean"

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        return number_fit(votes, Measurements(votes).mean())
