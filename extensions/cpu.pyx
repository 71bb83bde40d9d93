"""What the processor can do."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define CPU_HAS_AVX2 __builtin_cpu_supports("avx2")
    #elif defined(_M_X64)
    #include <windows.h>
    #define CPU_HAS_AVX2 IsProcessorFeaturePresent(40) /* PF_AVX2_INSTRUCTIONS_AVAILABLE */
    #else
    #define CPU_HAS_AVX2 0
    #endif
    """
    const int CPU_HAS_AVX2


def has_avx2():
    return CPU_HAS_AVX2 != 0
