from .arrays import Codes, Counts, Floats

def alike_votes(starts: Counts, code: Codes, size: int) -> Codes: ...
def answer_sums(
    starts: Counts, code: Codes, alike: Codes, n_votes: Counts, groups: int, size: int
) -> Floats: ...
def colleagues_leads(
    starts: Counts, worker: Codes, alike: Codes, n_workers: int
) -> tuple[Floats, Floats]: ...
def right_votes(
    starts: Counts, worker: Codes, label: Codes, chances: Floats, n_workers: int
) -> tuple[Floats, Floats]: ...
def surprises(
    starts: Counts,
    worker: Codes,
    label: Codes,
    posterior: Floats,
    boost: Floats,
    answers: Counts,
    skills: Floats,
) -> tuple[Floats, Floats, Floats]: ...
