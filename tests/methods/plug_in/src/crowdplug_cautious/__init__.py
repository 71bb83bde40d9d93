from crowdplug.aggregation import Aggregator, Fit
from crowdplug.aggregation.engine import parameters


class CautiousVote(Aggregator):
    """The vote, with imagined votes for every class."""

    name = "cautious_vote"

    imagined: float = parameters.pseudo_count(0.5, "Imagined votes for each class.")

    def estimate(self, votes, runtime):
        counts = votes.shares() * votes.per_task[:, None] + self.imagined
        return Fit.from_scores(counts / counts.sum(axis=1, keepdims=True))
