// Marks arithmetic that the CPU kernels and the CUDA kernels share.
#pragma once

#ifdef __CUDACC__
#define SHARED_INLINE static inline __host__ __device__
#else
#define SHARED_INLINE static inline __attribute__((always_inline))
#endif
