"""One fused E and M pass for models in which a worker has a row of numbers per answer given.

Votes of task j are starts[j]:starts[j + 1]. A vote's cell is worker * answers + answer. Tables are flat,
`K` numbers per cell, one for each true class. `gold` is a class per task, or -1. A pass overwrites
`posterior` (tasks x K, flat), adds it to each vote's cell of `counts` and to `totals`, and returns the log
likelihood and the largest change of a posterior. `safe` factors can be multiplied without underflow;
longer tasks move to logarithms that often.
"""

cimport rows
from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t
from posterior cimport (
    Five, Four, LogSum, Many, Outcome, Six, Three, Two, Width, add_log, leave_logs, read_log,
)

import numpy as np

# Which model a pass computes is fixed at compile time, like its width.
ctypedef struct Plain:
    char unused
ctypedef struct Collapsed:
    char unused
ctypedef fused Model:
    Plain
    Collapsed


cdef class _Pass:
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] cell, worker, gold
    cdef const double[::1] table, weight, prior
    cdef double[::1] posterior, counts, totals
    cdef double[:, ::1] scratch
    cdef Py_ssize_t safe


cdef inline void _multiply(
    Model* model, _Pass job, Py_ssize_t K, Py_ssize_t first, Py_ssize_t last,
    const double* old, double* q, double* norm,
) noexcept nogil:
    cdef Py_ssize_t n, c
    if Model is Plain:
        for n in range(first, last):
            rows.multiply(q, &job.table[job.cell[n] * K], K)
    else:
        for c in range(K):
            norm[c] = 1
        for n in range(first, last):
            rows.multiply_without(
                q, norm, &job.table[job.cell[n] * K], old, &job.weight[job.worker[n] * K], K
            )
        rows.divide(q, norm, K)


cdef double _long_task(Model* model, _Pass job, Py_ssize_t j, const double* old) noexcept nogil:
    """Leave the task's likelihoods, scaled down, in scratch[0]. Returns the log of the scale."""
    cdef Py_ssize_t c, K = job.prior.shape[0], first = job.starts[j], last = job.starts[j + 1]
    cdef double* logs = &job.scratch[0, 0]
    cdef double* block = &job.scratch[1, 0]
    cdef double truth
    for c in range(K):
        logs[c] = 0
    while first < last:
        for c in range(K):
            block[c] = 1
        _multiply(model, job, K, first, min(first + job.safe, last), old, block, &job.scratch[2, 0])
        for c in range(K):
            logs[c] += log(block[c])
        first += job.safe
    if job.gold[j] < 0:
        return leave_logs(logs, K)
    truth = logs[job.gold[j]]
    for c in range(K):
        logs[c] = c == job.gold[j]
    return truth


cdef Outcome _run(Model* model, Width* width, _Pass job) noexcept nogil:
    cdef Width fixed_q, fixed_norm, fixed_old, fixed_totals
    cdef Py_ssize_t K = sizeof(Width) // sizeof(double), j, n, c, first, last
    cdef double* q = fixed_q.row
    cdef double* norm = fixed_norm.row
    cdef double* old = fixed_old.row
    cdef double* totals = fixed_totals.row
    cdef double total, moved, change = 0
    cdef LogSum likelihood = LogSum(0, 1)
    if Width is Many:
        K = job.prior.shape[0]
        q, norm, old, totals = &job.scratch[3, 0], &job.scratch[4, 0], &job.scratch[5, 0], &job.scratch[6, 0]
    rows.copy(totals, &job.totals[0], K)
    for j in range(job.gold.shape[0]):
        first, last = job.starts[j], job.starts[j + 1]
        rows.copy(old, &job.posterior[j * K], K)
        rows.copy(q, &job.prior[0], K)
        if Model is Collapsed:
            rows.subtract(q, old, K)
        if last - first > job.safe or job.gold[j] >= 0:
            likelihood.total += _long_task(model, job, j, &job.posterior[j * K])
            rows.multiply(q, &job.scratch[0, 0], K)
        else:
            _multiply(model, job, K, first, last, old, q, norm)
        total = q[0]
        for c in range(1, K):
            total += q[c]
        add_log(&likelihood, total)
        rows.scale(q, 1 / total, K)
        rows.copy(&job.posterior[j * K], q, K)
        rows.add(totals, q, K)
        rows.subtract(old, q, K)
        moved = fabs(old[0])
        for c in range(1, K):
            moved = max(moved, fabs(old[c]))
        change = max(change, moved)
        for n in range(first, last):
            rows.add(&job.counts[job.cell[n] * K], q, K)
    rows.copy(&job.totals[0], totals, K)
    return Outcome(read_log(&likelihood), change)


cdef Outcome _dispatch(Model* model, _Pass job) noexcept nogil:
    cdef Py_ssize_t K = job.prior.shape[0]
    if K == 2:
        return _run(model, <Two*> NULL, job)
    if K == 3:
        return _run(model, <Three*> NULL, job)
    if K == 4:
        return _run(model, <Four*> NULL, job)
    if K == 5:
        return _run(model, <Five*> NULL, job)
    if K == 6:
        return _run(model, <Six*> NULL, job)
    return _run(model, <Many*> NULL, job)


def confusion_pass(
    starts, cell, gold, table, prior, Py_ssize_t safe, posterior, counts, totals, worker=None, weight=None
):
    """A task's posterior is `prior` times its votes' rows of `table`, normalised.

    With `weight` (workers x K: one over the size of each confusion row) the pass is collapsed: a task's own
    share is first taken out of the prior, which is then in counts, and out of each row.
    """
    cdef _Pass job = _Pass()
    cdef Outcome outcome
    job.starts, job.cell, job.gold, job.table, job.prior, job.safe = starts, cell, gold, table, prior, safe
    job.posterior, job.counts, job.totals = posterior, counts, totals
    job.scratch = np.empty((7, len(prior)))
    if weight is None:
        with nogil:
            outcome = _dispatch(<Plain*> NULL, job)
    else:
        job.worker, job.weight = worker, weight
        with nogil:
            outcome = _dispatch(<Collapsed*> NULL, job)
    return outcome.log_likelihood, outcome.change


def count_pass(
    const int64_t[::1] starts, const int32_t[::1] cell, const double[:, ::1] posterior, double[:, ::1] counts
):
    """Add each task's posterior to its votes' rows of `counts`, without changing it."""
    cdef Py_ssize_t j, n
    with nogil:
        for j in range(posterior.shape[0]):
            for n in range(starts[j], starts[j + 1]):
                rows.add(&counts[cell[n], 0], &posterior[j, 0], posterior.shape[1])


def smooth_counts(
    const double[:, :, ::1] counts,
    const double[:, :, ::1] prior,
    double[:, :, ::1] table,
    double[:, ::1] weight,
):
    """Write counts + prior to `table`, [worker, answer, class], scaled by `weight` to sum to 1 over answers.

    A prior with one worker serves all.
    """
    cdef Py_ssize_t w, k, c, K = table.shape[2]
    with nogil:
        for w in range(table.shape[0]):
            for k in range(table.shape[1]):
                rows.copy(&table[w, k, 0], &counts[w, k, 0], K)
                rows.add(&table[w, k, 0], &prior[w if prior.shape[0] > 1 else 0, k, 0], K)
            rows.copy(&weight[w, 0], &table[w, 0, 0], K)
            for k in range(1, table.shape[1]):
                rows.add(&weight[w, 0], &table[w, k, 0], K)
            for c in range(K):
                weight[w, c] = 1 / weight[w, c]
            for k in range(table.shape[1]):
                rows.multiply(&table[w, k, 0], &weight[w, 0], K)
