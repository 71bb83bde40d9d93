"""Arithmetic on a short row of doubles, a vector at a time.

Compilers do not vectorise a running product by themselves, so the vectors are spelt out. Each lane does
what scalar code would, so every build gives the same bits.
"""

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__AVX2__)
    #define LANES 4
    #elif defined(__GNUC__)
    #define LANES 2
    #else
    #define LANES 1
    #endif
    #if LANES > 1
    typedef double Lanes __attribute__((vector_size(8 * LANES), aligned(8)));
    typedef long long Bits __attribute__((vector_size(8 * LANES)));
    #define LARGER(a, b) ((Lanes) (((Bits) (a) & ((a) > (b))) | ((Bits) (b) & ~((a) > (b)))))
    #else
    typedef double Lanes;
    #define LARGER(a, b) ((a) > (b) ? (a) : (b))
    #endif
    """
    ctypedef double Lanes
    const Py_ssize_t LANES
    Lanes LARGER(Lanes, Lanes) nogil


cdef inline void copy(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] = (<Lanes*> other)[c]
    for c in range(size - size % LANES, size):
        row[c] = other[c]


cdef inline void add(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] += (<Lanes*> other)[c]
    for c in range(size - size % LANES, size):
        row[c] += other[c]


cdef inline void add_two(double* row, const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] = (<Lanes*> a)[c] + (<Lanes*> b)[c]
    for c in range(size - size % LANES, size):
        row[c] = a[c] + b[c]


cdef inline void add_times(double* row, const double* other, double factor, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] += (<Lanes*> other)[c] * factor
    for c in range(size - size % LANES, size):
        row[c] += other[c] * factor


cdef inline void subtract(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] -= (<Lanes*> other)[c]
    for c in range(size - size % LANES, size):
        row[c] -= other[c]


cdef inline void multiply(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] *= (<Lanes*> other)[c]
    for c in range(size - size % LANES, size):
        row[c] *= other[c]


cdef inline void divide(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] /= (<Lanes*> other)[c]
    for c in range(size - size % LANES, size):
        row[c] /= other[c]


cdef inline void scale(double* row, double factor, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] *= factor
    for c in range(size - size % LANES, size):
        row[c] *= factor


cdef inline void keep_largest_square(double* row, const double* other, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t c
    cdef Lanes squares
    for c in range(size // LANES):
        squares = (<Lanes*> other)[c] * (<Lanes*> other)[c]
        (<Lanes*> row)[c] = LARGER((<Lanes*> row)[c], squares)
    for c in range(size - size % LANES, size):
        row[c] = max(row[c], other[c] * other[c])


cdef inline void multiply_without(
    double* top, double* bottom, const double* chance, const double* own, const double* weight,
    Py_ssize_t size,
) noexcept nogil:
    """Multiply the fraction top / bottom by (chance - own * weight) / (1 - own * weight)."""
    cdef Py_ssize_t c
    cdef Lanes shares
    cdef double share
    for c in range(size // LANES):
        shares = (<Lanes*> own)[c] * (<Lanes*> weight)[c]
        (<Lanes*> top)[c] *= (<Lanes*> chance)[c] - shares
        (<Lanes*> bottom)[c] *= 1.0 - shares
    for c in range(size - size % LANES, size):
        share = own[c] * weight[c]
        top[c] *= chance[c] - share
        bottom[c] *= 1.0 - share


cdef inline void multiply_less(
    double* row, const double* other, const double* less, Py_ssize_t size
) noexcept nogil:
    """Multiply by other - less."""
    cdef Py_ssize_t c
    for c in range(size // LANES):
        (<Lanes*> row)[c] *= (<Lanes*> other)[c] - (<Lanes*> less)[c]
    for c in range(size - size % LANES, size):
        row[c] *= other[c] - less[c]
