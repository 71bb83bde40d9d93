"""The round of the model in which some workers repeat one source.

Each task has a truth and a source's answer. A vote repeats the source, or else knows the truth or guesses.
"""

from libc.math cimport exp, log, log1p
from libc.stdint cimport int32_t, int64_t
from posterior cimport LogSum, add_log, read_log

import numpy as np

cdef double LARGEST_LOG = 300
cdef double LARGEST = exp(LARGEST_LOG)


def source_pass(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    const int32_t[::1] gold,
    const double[:, ::1] prior,
    const double[::1] factors,
    double faithful,
    const double[:, ::1] records,
    const double[:, ::1] habit,
    double[:, ::1] ways,
    double[:, ::1] belief,
):
    """A task's chances before its votes are its `prior` times `factors`, scaled to sum to 1. The source gives
    the truth with the chance `faithful`, and otherwise any class.

    A row of `records` holds a worker's copies, the chance of following that each adds, and their knows,
    tries and guesses. If they don't follow, they know the truth `knows` times in `tries`, and else give each
    answer `habit` in `guesses`. A row of `ways` holds a vote's own part of those counts, which is taken out:
    copied, known and guessed. The pass overwrites it, and `belief` in the truth.

    Returns the log chance of the votes and gold; the expected number of tasks on which the source was
    faithful; workers' new copies and knows, and their guesses by answer; and the sums over tasks of the
    chances before and after the votes.
    """
    cdef Py_ssize_t j, n, c, k, K = prior.shape[1]
    found = np.zeros((2, habit.shape[0])), np.zeros_like(habit), np.zeros((2, K))
    cdef double[:, ::1] counts = found[0], guesses = found[1], totals = found[2], scratch = np.empty((5, K))
    # How much likelier the votes are if a class is the truth alone, the source's answer alone, or both.
    cdef double* truth = &scratch[0, 0]
    cdef double* source = &scratch[1, 0]
    cdef double* both = &scratch[2, 0]
    cdef double* other_truths = &scratch[3, 0]
    cdef double* other_sources = &scratch[4, 0]
    cdef double stray = (1 - faithful) / K, n_faithful = 0, scale, total, agreed, largest, before
    cdef double follow, know, guess, knows, tries, others, whole, inverse, unit, shared, alone
    cdef const double* record
    cdef LogSum fit = LogSum(0, 1)
    with nogil:
        for j in range(prior.shape[0]):
            scale, total, agreed, largest, unit = 1, 0, 0, 1, 0
            for c in range(K):
                truth[c] = source[c] = both[c] = 1
            for n in range(starts[j], starts[j + 1]):
                k, record = label[n], &records[worker[n], 0]
                follow, knows = (record[0] - ways[n, 0]) * record[1], record[2] - ways[n, 1]
                tries, others = record[3] - ways[n, 1] - ways[n, 2], record[4] - ways[n, 2]
                # Division is slow, so the three chances are times `whole`, and one reciprocal serves all.
                whole, know = tries * others, (1 - follow) * knows * others
                guess = (1 - follow) * (tries - knows) * (habit[worker[n], k] - ways[n, 2])
                guess = max(guess, 1e-15 * whole)
                inverse = 1 / (guess * whole)
                # Until the task is settled, `ways` holds how much likelier than a guess the other two are.
                follow, know = follow * whole * whole * inverse, know * whole * inverse
                ways[n, 0], ways[n, 1] = follow, know
                truth[k], source[k] = truth[k] * (1 + know), source[k] * (1 + follow)
                both[k] *= 1 + know + follow
                largest = max(largest, both[k])
                add_log(&fit, guess * guess * inverse)
            if largest > LARGEST:
                scale = _long_task(label, ways, starts[j], starts[j + 1], scratch)
            for c in range(K):
                unit += prior[j, c] * factors[c]
            unit = 1 / unit
            for c in range(K):
                before = prior[j, c] * factors[c] * unit
                totals[0, c] += before
                if gold[j] >= 0 and gold[j] != c:
                    before = 0
                truth[c] *= before
                both[c] *= before * (faithful + stray)
            _sum_of_others(truth, other_truths, K)
            _sum_of_others(source, other_sources, K)
            for c in range(K):
                truth[c] *= stray * other_sources[c]
                source[c] *= stray * other_truths[c]
                agreed += both[c]
                total += both[c] + truth[c]
            if 1e-100 < total < 1e100 and scale == 1:
                add_log(&fit, total)
            else:
                fit.total += log(total) / scale
            total = 1 / total
            n_faithful += agreed * total
            for c in range(K):
                belief[j, c] = (both[c] + truth[c]) * total
                totals[1, c] += belief[j, c]
            for n in range(starts[j], starts[j + 1]):
                k, follow, know = label[n], ways[n, 0], ways[n, 1]
                whole, alone = 1 + know + follow, (1 + follow) * (1 + know)
                inverse = 1 / (whole * alone)
                shared, inverse = both[k] * total * alone * inverse, whole * inverse
                follow, know = (
                    follow * (shared + source[k] * total * (1 + know) * inverse),
                    know * (shared + truth[k] * total * (1 + follow) * inverse),
                )
                guess = max(1 - follow - know, 0.0)
                ways[n, 0], ways[n, 1], ways[n, 2] = follow, know, guess
                counts[0, worker[n]] += follow
                counts[1, worker[n]] += know
                guesses[worker[n], k] += guess
    return read_log(&fit), n_faithful * faithful / (faithful + stray), *found


cdef double _long_task(
    const int32_t[::1] label, double[:, ::1] ways, Py_ssize_t first, Py_ssize_t last, double[:, ::1] rows
) noexcept nogil:
    """A task with very many votes is settled anyway, so its three rows are raised to a power that keeps them
    in range. Returns the power."""
    cdef Py_ssize_t n, c, row
    cdef double power = 1
    for c in range(rows.shape[1]):
        rows[0, c] = rows[1, c] = rows[2, c] = 0
    for n in range(first, last):
        rows[0, label[n]] += log1p(ways[n, 1])
        rows[1, label[n]] += log1p(ways[n, 0])
        rows[2, label[n]] += log1p(ways[n, 0] + ways[n, 1])
    for c in range(rows.shape[1]):
        power = min(power, LARGEST_LOG / max(rows[2, c], LARGEST_LOG))
    for row in range(3):
        for c in range(rows.shape[1]):
            rows[row, c] = exp(rows[row, c] * power)
    return power


cdef inline void _sum_of_others(const double* row, double* others, Py_ssize_t size) noexcept nogil:
    """For each cell, the rest of the row. Subtracting from the sum would lose it beside a large cell."""
    cdef Py_ssize_t c
    cdef double before = 0, after = 0
    for c in range(size):
        others[c] = before
        before += row[c]
    for c in range(size - 1, -1, -1):
        others[c] += after
        after += row[c]
