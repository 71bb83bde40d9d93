"""Reading the bit stream in which Label Studio stores a brush mask."""

from libc.stdint cimport int64_t, uint8_t

import numpy as np


cdef inline int64_t take(const uint8_t[::1] stream, int64_t* at, int n_bits) noexcept nogil:
    """The next bits, highest first. Past the stream's end they are 0."""
    cdef int64_t value = 0, bit
    for bit in range(at[0], at[0] + n_bits):
        value <<= 1
        if bit >> 3 < stream.shape[0]:
            value |= stream[bit >> 3] >> (7 - (bit & 7)) & 1
    at[0] += n_bits
    return value


def opacity_runs(const uint8_t[::1] stream):
    """The pixel at which each run of one opacity ends, and that opacity. ValueError if it is no such stream.

    The stream has the number of values, their size, four sizes of a count, and records: whether one value
    repeats, which size its count has, the count, and the values. Every fourth value is an opacity.
    """
    cdef int64_t at = 0, done = 0, n_runs = 0, end, value, limit = 8 * stream.shape[0]
    cdef int64_t n_values = take(stream, &at, 32)
    cdef bint repeats, bytewise = take(stream, &at, 5) == 7
    cdef int k
    cdef int count_bits[4]
    for k in range(4):
        count_bits[k] = take(stream, &at, 4) + 1
    # Each run takes a value of its own from the stream, so there are fewer runs than bytes.
    ends, opacities = np.empty(stream.shape[0] + 1, np.int64), np.empty(stream.shape[0] + 1, np.uint8)
    cdef int64_t[::1] run_end = ends
    cdef uint8_t[::1] opacity = opacities
    with nogil:
        while bytewise and done < n_values and at <= limit:
            repeats = take(stream, &at, 1)
            k = take(stream, &at, 2)
            end = done + 1 + take(stream, &at, count_bits[k])
            while done < end and at <= limit:
                value = take(stream, &at, 8)
                if (end if repeats else done + 1) // 4 > done // 4:
                    n_runs += n_runs == 0 or opacity[n_runs - 1] != value
                    run_end[n_runs - 1], opacity[n_runs - 1] = (end if repeats else done + 1) // 4, value
                done = end if repeats else done + 1
    if done != n_values or at > limit or n_values % 4 or not n_runs:
        raise ValueError("this is no brush mask")
    return ends[:n_runs], opacities[:n_runs]
