from .arrays import Codes, Counts, Floats

def boost_pass(
    starts: Counts,
    cell: Codes,
    label: Codes,
    gold: Codes,
    boost: Floats,
    prior: Floats,
    safe: int,
    posterior: Floats,
    hits: Floats,
    totals: Floats,
) -> tuple[float, float]: ...
