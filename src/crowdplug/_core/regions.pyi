import numpy as np
from numpy.typing import NDArray

from .arrays import Codes, Counts, Floats

def support(groups: Counts, box: Floats, label: Codes) -> Floats: ...
def gather(
    groups: Counts, box: Floats, label: Codes, vote: Counts, order: Counts, n_votes: int, least: float
) -> Counts: ...
def assign(
    runs: Counts,
    reach: Counts,
    box: Floats,
    label: Codes,
    centre: Floats,
    site_label: Codes,
    size: Floats,
    least: float,
) -> Counts: ...
def weigh_sites(
    task_votes: Counts,
    voter: Codes,
    task_sites: Counts,
    site_marks: Counts,
    marker: Codes,
    site_label: Codes,
    known: NDArray[np.int8],
    odds: Floats,
    mix: Floats,
) -> tuple[Floats, Floats, Floats, Floats, float]: ...
def count_believed(
    task_votes: Counts, voter: Codes, task_sites: Counts, chance: Floats, weight: Floats
) -> Counts: ...
def weigh_options(
    site_options: Counts,
    option_pairs: Counts,
    cell: Counts,
    log_table: Floats,
    log_prior: Floats,
    site_weight: Floats,
) -> tuple[Floats, Floats, Floats]: ...
def place_boxes(
    site_marks: Counts,
    marker: Codes,
    box: Floats,
    known: NDArray[np.int8],
    site_weight: Floats,
    variance: Floats,
    tail: float,
    centre: Floats,
    weight: Floats,
) -> tuple[Floats, Floats]: ...
