"""Turning rows into votes grouped by task."""

from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15ULL


def group_by_task(const int32_t[::1] task, const int32_t[::1] worker, Py_ssize_t n_tasks, bint last_only):
    """Order rows by task, worker and position, with two counting sorts. Returns (starts, workers, rows).

    Rows with a negative worker are passed over. `last_only` keeps the last row of each task and worker.
    """
    cdef Py_ssize_t n, j, w, at, first = 0, last, kept = 0, n_workers = np.max(worker, initial=-1) + 1
    bounds = np.zeros(n_tasks + 1, np.int64)
    workers = np.empty(task.shape[0], np.int32)
    rows = np.empty(task.shape[0], np.int32)
    cdef int64_t[::1] starts = bounds, turns = np.zeros(n_workers + 1, np.int64)
    cdef int64_t[::1] by_worker = np.empty(task.shape[0], np.int64)
    cdef int32_t[::1] worker_out = workers, row_out = rows
    with nogil:
        for n in range(task.shape[0]):
            if worker[n] >= 0:
                starts[task[n] + 1] += 1
                turns[worker[n] + 1] += 1
        for j in range(n_tasks):
            starts[j + 1] += starts[j]
        for w in range(n_workers):
            turns[w + 1] += turns[w]
        # Filling a group moves its start to its end.
        for n in range(task.shape[0]):
            if worker[n] >= 0:
                by_worker[turns[worker[n]]] = (<int64_t> task[n] << 32) | n
                turns[worker[n]] += 1
        for w in range(n_workers):
            for n in range(turns[w - 1] if w else 0, turns[w]):
                at = starts[by_worker[n] >> 32]
                starts[by_worker[n] >> 32] = at + 1
                worker_out[at], row_out[at] = <int32_t> w, <int32_t> by_worker[n]
        for j in range(n_tasks):
            last = starts[j]
            starts[j] = kept
            for n in range(first, last):
                if not (last_only and n + 1 < last and worker_out[n] == worker_out[n + 1]):
                    worker_out[kept], row_out[kept] = worker_out[n], row_out[n]
                    kept += 1
            first = last
        starts[n_tasks] = kept
    return bounds, workers[:kept], rows[:kept]


def rank_integers(const int64_t[::1] values, int64_t lowest, Py_ssize_t span):
    """Code integers in [lowest, lowest + span) by rank, without hashing. Returns (codes, distinct values)."""
    cdef Py_ssize_t n
    present = np.zeros(span, np.uint8)
    codes = np.empty(values.shape[0], np.int32)
    cdef unsigned char[::1] seen = present
    cdef int32_t[::1] out = codes
    with nogil:
        for n in range(values.shape[0]):
            seen[values[n] - lowest] = 1
    cdef const int32_t[::1] rank = np.cumsum(present, dtype=np.int32)
    with nogil:
        for n in range(values.shape[0]):
            out[n] = rank[values[n] - lowest] - 1
    return codes, np.flatnonzero(present) + lowest


cdef inline bint _same_votes(
    const int64_t[::1] starts, const int32_t[::1] cell, Py_ssize_t j, Py_ssize_t other
) noexcept nogil:
    cdef Py_ssize_t n, size = starts[j + 1] - starts[j]
    if size != starts[other + 1] - starts[other]:
        return False
    for n in range(size):
        if cell[starts[j] + n] != cell[starts[other] + n]:
            return False
    return True


def first_twins(const int64_t[::1] starts, const int32_t[::1] cell, const int32_t[::1] gold):
    """For each task, the first task with the same gold and the very same votes."""
    cdef Py_ssize_t j, n, slot
    cdef int bits = int(2 * gold.shape[0]).bit_length()
    cdef uint64_t key
    twins = np.empty(gold.shape[0], np.int32)
    cdef int32_t[::1] twin = twins, table = np.full(<Py_ssize_t> 1 << bits, -1, np.int32)
    with nogil:
        for j in range(gold.shape[0]):
            key = gold[j] * GOLDEN_RATIO
            for n in range(starts[j], starts[j + 1]):
                key = ((key >> 29) ^ key ^ cell[n]) * GOLDEN_RATIO
            slot = key >> (64 - bits)
            while table[slot] >= 0 and not (
                gold[table[slot]] == gold[j] and _same_votes(starts, cell, j, table[slot])
            ):
                slot = (slot + 1) & (table.shape[0] - 1)
            if table[slot] < 0:
                table[slot] = j
            twin[j] = table[slot]
    return twins


def leading_bytes(const int64_t[::1] offsets, const unsigned char[::1] text):
    """For each string, the eight bytes after the prefix that all share, as a number that sorts as they do."""
    cdef Py_ssize_t i, b, at, size = offsets.shape[0] - 1, shared = offsets[1] - offsets[0]
    keys = np.zeros(size, np.uint64)
    cdef uint64_t[::1] key = keys
    with nogil:
        for i in range(size):
            shared = min(shared, offsets[i + 1] - offsets[i])
            for b in range(shared):
                if text[offsets[i] + b] != text[offsets[0] + b]:
                    shared = b
                    break
        for i in range(size):
            at = offsets[i] + shared
            for b in range(min(8, offsets[i + 1] - at)):
                key[i] |= <uint64_t> text[at + b] << (56 - 8 * b)
    return keys
