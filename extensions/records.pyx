"""Sums over the votes for agreement.

Votes of task j are starts[j]:starts[j + 1]. An answer is a `code` under `size`.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np


def alike_votes(const int64_t[::1] starts, const int32_t[::1] code, Py_ssize_t size):
    """By vote, how many others on its task have the same answer."""
    cdef Py_ssize_t j, n
    result = np.empty(code.shape[0], np.int32)
    cdef int32_t[::1] alike = result, tally = np.zeros(size, np.int32)
    with nogil:
        for j in range(starts.shape[0] - 1):
            for n in range(starts[j], starts[j + 1]):
                tally[code[n]] += 1
            for n in range(starts[j], starts[j + 1]):
                alike[n] = tally[code[n]] - 1
            for n in range(starts[j], starts[j + 1]):
                tally[code[n]] = 0
    return result


def answer_sums(
    const int64_t[::1] starts,
    const int32_t[::1] code,
    const int32_t[::1] alike,
    const int64_t[::1] n_votes,
    Py_ssize_t groups,
    Py_ssize_t size,
):
    """With n votes on a task, c of them for an answer, the sums of c / n, c, c (n - c) / (n (n - 1)) and
    c (n - c) / (n - 1), as (group, answer, 4). Tasks are dealt to the groups in turn."""
    cdef Py_ssize_t j, n, group = 0
    result = np.zeros((groups, size, 4))
    cdef double[:, :, ::1] sums = result
    cdef double per_vote, per_other, split
    with nogil:
        for j in range(n_votes.shape[0]):
            per_vote, per_other = 1.0 / n_votes[j], 1.0 / (n_votes[j] - 1)
            for n in range(starts[j], starts[j + 1]):
                split = (n_votes[j] - 1 - alike[n]) * per_other
                sums[group, code[n], 0] += per_vote
                sums[group, code[n], 1] += 1
                sums[group, code[n], 2] += split * per_vote
                sums[group, code[n], 3] += split
            group = group + 1 if group + 1 < groups else 0
    return result
