"""Matching regions across votes, and one round of each model of them. A span is a box of height 1.

A mark is one vote's region, and a site is the marks that seem to mean the same thing. Matching works on
groups of marks that touch no other group, so its cost never follows the size of the project.
"""

from libc.math cimport INFINITY, exp, expm1, log
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef double OTHER_CLASS = 0.75
cdef Py_ssize_t MOST_WITNESSES = 1024


cdef inline double overlap(const double* a, const double* b) noexcept nogil:
    """Intersection over union. Boxes without area match only their like."""
    cdef double width = min(a[2], b[2]) - max(a[0], b[0])
    cdef double height = min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return a[0] == b[0] and a[1] == b[1] and a[2] == b[2] and a[3] == b[3]
    cdef double shared = width * height
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


cdef inline double likeness(const double* a, const double* b, bint same_class, double least) noexcept nogil:
    """The overlap, less for another class; 0 if it is under `least`."""
    cdef double iou = overlap(a, b)
    if iou < least:
        return 0
    return iou if same_class else iou * OTHER_CLASS


cdef inline double normalise(double* logits, Py_ssize_t size) noexcept nogil:
    """Turn logits into chances in place, and give the log of their total."""
    cdef Py_ssize_t k
    cdef double top = -INFINITY, total = 0
    for k in range(size):
        top = max(top, logits[k])
    for k in range(size):
        logits[k] = exp(logits[k] - top)
        total += logits[k]
    for k in range(size):
        logits[k] /= total
    return top + log(total)


def support(const int64_t[::1] groups, const double[:, ::1] box, const int32_t[::1] label):
    """For each mark, the summed squared likeness of its group's marks; of an even sample in a huge group."""
    cdef Py_ssize_t g, i, j, step
    cdef double like
    result = np.zeros(box.shape[0])
    cdef double[::1] total = result
    with nogil:
        for g in range(groups.shape[0] - 1):
            step = 1 + (groups[g + 1] - groups[g] - 1) // MOST_WITNESSES
            for i in range(groups[g], groups[g + 1]):
                j = groups[g]
                while j < groups[g + 1]:
                    like = likeness(&box[i, 0], &box[j, 0], label[i] == label[j], 0)
                    total[i] += like * like
                    j += step
    return result


def gather(
    const int64_t[::1] groups,
    const double[:, ::1] box,
    const int32_t[::1] label,
    const int64_t[::1] vote,
    const int64_t[::1] order,
    Py_ssize_t n_votes,
    double least,
):
    """Each mark's seed. In `order`, a free mark takes the likest free mark of every other vote."""
    cdef Py_ssize_t g, n, i, j
    cdef double like
    result = np.full(box.shape[0], -1, np.int64)
    cdef int64_t[::1] seed = result
    cdef int64_t[::1] choice = np.full(n_votes, -1, np.int64)
    cdef double[::1] best = np.zeros(n_votes)
    with nogil:
        for g in range(groups.shape[0] - 1):
            for n in range(groups[g], groups[g + 1]):
                i = order[n]
                if seed[i] >= 0:
                    continue
                for j in range(groups[g], groups[g + 1]):
                    if seed[j] < 0:
                        like = likeness(&box[i, 0], &box[j, 0], label[i] == label[j], least)
                        if like > best[vote[j]]:
                            best[vote[j]], choice[vote[j]] = like, j
                choice[vote[i]] = i
                for j in range(groups[g], groups[g + 1]):
                    if choice[vote[j]] == j:
                        seed[j], best[vote[j]], choice[vote[j]] = i, 0, -1
    return result


def assign(
    const int64_t[::1] runs,
    const int64_t[:, ::1] reach,
    const double[:, ::1] box,
    const int32_t[::1] label,
    const double[:, ::1] centre,
    const int32_t[::1] site_label,
    const double[::1] size,
    double least,
):
    """Each mark's site, or -1. A run is one vote's marks in a group, whose sites are `reach[run]`.

    Within a run the pairs with the highest size x likeness cubed are made first, one to one.
    """
    cdef Py_ssize_t r, i, s, top
    cdef double like
    result = np.full(box.shape[0], -1, np.int64)
    cdef int64_t[::1] site = result
    cdef int64_t[::1] wish = np.full(box.shape[0], -1, np.int64)
    cdef int64_t[::1] taken_in = np.full(centre.shape[0], -1, np.int64)
    cdef double[::1] pull = np.full(box.shape[0], -1.0)
    with nogil:
        for r in range(runs.shape[0] - 1):
            while True:
                top = -1
                for i in range(runs[r], runs[r + 1]):
                    if site[i] >= 0 or pull[i] == 0:
                        continue
                    if pull[i] < 0 or taken_in[wish[i]] == r:
                        pull[i] = 0
                        for s in range(reach[r, 0], reach[r, 1]):
                            like = likeness(&box[i, 0], &centre[s, 0], label[i] == site_label[s], least)
                            if taken_in[s] != r and size[s] * like * like * like > pull[i]:
                                pull[i], wish[i] = size[s] * like * like * like, s
                    if pull[i] > (0 if top < 0 else pull[top]):
                        top = i
                if top < 0:
                    break
                site[top], taken_in[wish[top]] = wish[top], r
    return result


def weigh_sites(
    const int64_t[::1] task_votes,
    const int32_t[::1] voter,
    const int64_t[::1] task_sites,
    const int64_t[::1] site_marks,
    const int32_t[::1] marker,
    const int32_t[::1] site_label,
    const signed char[::1] known,
    const double[:, ::1] odds,
    const double[:, ::1] mix,
):
    """Each site's chance of being of each type, of which the first is "not real".

    `odds[worker, type]` are those of marking such a site, and `mix[class, type]` says how common it is.
    `known` is 1 for a gold site, -1 for another site of a gold task, and otherwise 0. Sites that nobody
    marked are not listed, so each listed one stands for 1 / P(somebody marks it) of its type.

    Returns the chances (sites x types), the marks made and the sites faced (workers x types), the sites that
    `mix` expects (classes x types), and the log likelihood.
    """
    cdef Py_ssize_t j, n, s, k, types = odds.shape[1]
    cdef double total, likelihood = 0
    chances = np.empty((site_label.shape[0], types))
    tables = np.zeros((2, odds.shape[0], types))
    expectation = np.zeros((mix.shape[0], types))
    cdef double[:, ::1] chance = chances, made = tables[0], faced = tables[1], expected = expectation
    cdef double[:, ::1] log_odds = np.log(odds), log_miss = -np.log1p(odds), log_mix = np.log(mix)
    cdef double[::1] nobody = np.empty(types), seen = np.empty(types), present = np.empty(types)
    with nogil:
        for j in range(task_votes.shape[0] - 1):
            if task_sites[j] == task_sites[j + 1]:
                continue
            for k in range(types):
                nobody[k] = present[k] = 0
                for n in range(task_votes[j], task_votes[j + 1]):
                    nobody[k] += log_miss[voter[n], k]
                seen[k] = 1 if k > 0 and known[task_sites[j]] else -expm1(nobody[k])
            for s in range(task_sites[j], task_sites[j + 1]):
                total = 0
                for k in range(types):
                    total += mix[site_label[s], k] * seen[k]
                    chance[s, k] = log_mix[site_label[s], k] + nobody[k]
                    for n in range(site_marks[s], site_marks[s + 1]):
                        chance[s, k] += log_odds[marker[n], k]
                    if known[s] == (1 if k == 0 else -1):
                        chance[s, k] = -INFINITY
                likelihood += normalise(&chance[s, 0], types) - log(total)
                for k in range(types):
                    present[k] += chance[s, k] / seen[k]
                    expected[site_label[s], k] += mix[site_label[s], k] * seen[k] / total
                    for n in range(site_marks[s], site_marks[s + 1]):
                        made[marker[n], k] += chance[s, k]
            for n in range(task_votes[j], task_votes[j + 1]):
                for k in range(types):
                    faced[voter[n], k] += present[k]
    return chances, tables[0], tables[1], expectation, likelihood


def count_believed(
    const int64_t[::1] task_votes,
    const int32_t[::1] voter,
    const int64_t[::1] task_sites,
    const double[:, ::1] chance,
    const double[:, ::1] weight,
):
    """For each vote, how many of its task's sites have a positive `chance[site] @ weight[voter]`."""
    cdef Py_ssize_t j, n, s, k
    cdef double total
    result = np.zeros(voter.shape[0], np.int64)
    cdef int64_t[::1] count = result
    with nogil:
        for j in range(task_votes.shape[0] - 1):
            for n in range(task_votes[j], task_votes[j + 1]):
                for s in range(task_sites[j], task_sites[j + 1]):
                    total = 0
                    for k in range(chance.shape[1]):
                        total += chance[s, k] * weight[voter[n], k]
                    count[n] += total > 0
    return result


def weigh_options(
    const int64_t[::1] site_options,
    const int64_t[::1] option_pairs,
    const int64_t[::1] cell,
    const double[::1] log_table,
    const double[::1] log_prior,
    const double[::1] site_weight,
):
    """Choose among each site's options. A pair is an option with a mark, and has a cell of `log_table`.

    Returns each option's chance, each site's log evidence, and the weighted count of each cell.
    """
    cdef Py_ssize_t s, c, n
    chances, evidences = np.array(log_prior), np.empty(site_weight.shape[0])
    counts = np.zeros(log_table.shape[0])
    cdef double[::1] chance = chances, evidence = evidences, count = counts
    with nogil:
        for s in range(site_weight.shape[0]):
            for c in range(site_options[s], site_options[s + 1]):
                for n in range(option_pairs[c], option_pairs[c + 1]):
                    chance[c] += log_table[cell[n]]
            evidence[s] = normalise(&chance[site_options[s]], site_options[s + 1] - site_options[s])
            for c in range(site_options[s], site_options[s + 1]):
                for n in range(option_pairs[c], option_pairs[c + 1]):
                    count[cell[n]] += site_weight[s] * chance[c]
    return chances, evidences, counts


def place_boxes(
    const int64_t[::1] site_marks,
    const int32_t[::1] marker,
    const double[:, ::1] box,
    const signed char[::1] known,
    const double[::1] site_weight,
    const double[::1] variance,
    double tail,
    double[:, ::1] centre,
    double[:, ::1] weight,
):
    """Move each `centre` that is not gold to its marks' weighted mean, then renew the edges' `weight`.

    An edge's error, as a share of the side, follows Student's t with `tail` degrees of freedom and the
    worker's `variance`. Returns each worker's squared errors and their degrees of freedom.
    """
    cdef Py_ssize_t s, n, k
    cdef double total, shift, side, error, leverage, noise
    tables = np.zeros((2, variance.shape[0]))
    cdef double[::1] squares = tables[0], freedom = tables[1]
    with nogil:
        for s in range(centre.shape[0]):
            if site_marks[s] == site_marks[s + 1]:
                continue
            for k in range(4 if known[s] < 1 else 0):
                # Summed as offsets from one mark, so that marks which agree give that very number.
                total = shift = 0
                for n in range(site_marks[s], site_marks[s + 1]):
                    total += weight[n, k]
                    shift += weight[n, k] * (box[n, k] - box[site_marks[s], k])
                centre[s, k] = box[site_marks[s], k] + shift / total
            for k in range(4):
                side = centre[s, 2 + k % 2] - centre[s, k % 2]
                total = 0
                for n in range(site_marks[s], site_marks[s + 1]):
                    total += weight[n, k]
                for n in range(site_marks[s], site_marks[s + 1]):
                    error = (box[n, k] - centre[s, k]) / side if side > 0 else 0
                    leverage = weight[n, k] / total if known[s] < 1 else 0
                    noise = variance[marker[n]]
                    squares[marker[n]] += site_weight[s] * weight[n, k] * noise * error * error
                    freedom[marker[n]] += site_weight[s] * (1 - leverage)
                    weight[n, k] = (tail + 1) / ((tail + leverage) * noise + error * error)
    return tables[0], tables[1]
