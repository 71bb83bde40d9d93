from ...votes import Votes
from .. import parameters as p
from ..reweighting import (
    Reweighted,
    Weigher,
    cautious_weigher,
)


class CATD(Reweighted):
    """A weighted vote that trusts a worker only as far as their number of votes allows.

    Confidence-aware truth discovery (Li et al. 2014).
    """

    name = "catd"

    significance: float = p.number(
        0.05, "Lower is more wary of workers with few votes.", low=1e-6, high=1, usual=(0.001, 0.5), log=True
    )
    smoothing: float = p.number(
        1.0,
        "Imagined votes of average loss, so that no worker seems perfect.",
        low=0,
        high=1e9,
        usual=(0, 20),
    )
    n_iter: int = p.n_iter(100)
    tol: float = p.tol(1e-4)
    verbose: int = p.verbose()

    def weigher(self, votes: Votes) -> Weigher:
        return cautious_weigher(votes.per_worker, self.significance, self.smoothing)
