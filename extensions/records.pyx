"""Sums over the votes for agreement and for the workers' records, with no table by vote.

Votes of task j are starts[j]:starts[j + 1]. An answer is a `code` under `size`.
"""

from libc.math cimport log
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


def colleagues_leads(
    const int64_t[::1] starts, const int32_t[::1] worker, const int32_t[::1] alike, Py_ssize_t n_workers
):
    """A vote's lead is how often the others on its task agree with anybody, less how often they agree with
    it. Returns each worker's sum of leads and of their squares."""
    cdef Py_ssize_t j, n
    found = np.zeros(n_workers), np.zeros(n_workers)
    cdef double[::1] leads = found[0], squares = found[1]
    cdef double[::1] usually = np.zeros(n_workers), shared = np.zeros(n_workers)
    cdef double per_other, total, lead
    with nogil:
        for j in range(starts.shape[0] - 1):
            if starts[j + 1] - starts[j] > 1:
                per_other = 1.0 / (starts[j + 1] - starts[j] - 1)
                for n in range(starts[j], starts[j + 1]):
                    usually[worker[n]] += alike[n] * per_other
                    shared[worker[n]] += 1
        for n in range(n_workers):
            usually[n] /= max(shared[n], 1.0)
        for j in range(starts.shape[0] - 1):
            per_other, total = 1.0 / max(starts[j + 1] - starts[j] - 1, 1), 0
            for n in range(starts[j], starts[j + 1]):
                total += usually[worker[n]]
            for n in range(starts[j], starts[j + 1]):
                lead = (total - usually[worker[n]] - alike[n]) * per_other
                leads[worker[n]] += lead
                squares[worker[n]] += lead * lead
    return found


def right_votes(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    const double[:, ::1] chances,
    Py_ssize_t n_workers,
):
    """The expected right votes by worker and answer, and the variance of each worker's total."""
    cdef Py_ssize_t j, n
    found = np.zeros((n_workers, chances.shape[1])), np.zeros(n_workers)
    cdef double[:, ::1] right = found[0]
    cdef double[::1] variance = found[1]
    cdef double chance
    with nogil:
        for j in range(chances.shape[0]):
            for n in range(starts[j], starts[j + 1]):
                chance = chances[j, label[n]]
                right[worker[n], label[n]] += chance
                variance[worker[n]] += chance * (1 - chance)
    return found


def surprises(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    const double[:, ::1] posterior,
    const double[:, ::1] boost,
    const int64_t[:, ::1] answers,
    const double[::1] skills,
):
    """A vote's surprise is how much likelier the other votes make its class than on its worker's average
    task, over the share of that answer among theirs. `boost` is what the vote did to the `posterior`.

    Returns each worker's sum of surprises and of their squares; and for each of the `skills`, the sum
    of log(1 + skill * surprise), where a vote counts as at least a twentieth as likely.
    """
    cdef Py_ssize_t j, n, c, w, k, K = posterior.shape[1], S = skills.shape[0], W = boost.shape[0]
    found = np.zeros(W), np.zeros(W), np.zeros((W, S))
    cdef double[::1] totals = found[0], squares = found[1], seen = np.sum(answers, axis=1, dtype=float)
    cdef double[:, ::1] logs = found[2], products = np.ones((W, S)), usual = np.zeros((W, K))
    cdef int32_t[::1] factors = np.zeros(W, np.int32)
    cdef double right, scale, surprise
    with nogil:
        for j in range(posterior.shape[0]):
            for n in range(starts[j], starts[j + 1]):
                w, k, right = worker[n], label[n], posterior[j, label[n]]
                scale = 1 / (right + (1 - right) * boost[w, k])
                for c in range(K):
                    usual[w, c] += posterior[j, c] * (scale if c == k else scale * boost[w, k])
        for j in range(posterior.shape[0]):
            for n in range(starts[j], starts[j + 1]):
                w, k, right = worker[n], label[n], posterior[j, label[n]]
                scale = 1 / (right + (1 - right) * boost[w, k])
                surprise = (right * scale * seen[w] - usual[w, k]) / answers[w, k]
                totals[w] += surprise
                squares[w] += surprise * surprise
                for c in range(S):
                    products[w, c] *= max(1 + skills[c] * surprise, 0.05)
                factors[w] += 1
                if factors[w] == 30:  # each is under 2**31, so this many stay in range
                    factors[w] = 0
                    for c in range(S):
                        logs[w, c], products[w, c] = logs[w, c] + log(products[w, c]), 1
    return *found[:2], found[2] + np.log(products)
