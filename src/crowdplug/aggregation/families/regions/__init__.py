"""What spans and boxes share: matching regions across votes, the workers' habits, and scores."""

from .scores import count_matches, pair_regions, region_f1

__all__ = ["count_matches", "pair_regions", "region_f1"]
