// Marks that mean the same to the C compiler and to nvcc.
#pragma once

#define PRAGMA(text) _Pragma(#text)

// SHARED_INLINE is for arithmetic that the CPU kernels and the CUDA kernels share. UNROLL goes before a loop in it that
// must vanish for the loop around it to vectorise.
#ifdef __CUDACC__
#define SHARED_INLINE static inline __host__ __device__
#define UNROLL(times)
#else
#define SHARED_INLINE static inline __attribute__((always_inline))
#define UNROLL(times) PRAGMA(GCC unroll times)
#endif

// For a parameter that a table of functions imposes.
#define UNUSED __attribute__((unused))
