// As much of CUDA C++ as CuPy's elementwise and reduction kernels use, for g++.
// A kernel that needs more, such as warp votes or float16, does not compile.

#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <type_traits>
#include <utility>

#define __device__
#define __global__
#define __host__
#define __forceinline__ inline
#define __shared__ __attribute__((aligned(16))) static  // one block runs at a time

// These are in threads.cpp.
struct Dim3 {
  unsigned x, y, z;
};
extern Dim3 threadIdx, blockIdx, blockDim, gridDim;
extern "C" void __syncthreads();
extern "C" void __syncwarp();

#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_INF __builtin_inf()
#define CUDART_NAN __builtin_nan("")

inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

// Of a number and a NaN, CUDA's max and min give the number.
template <class A, class B>
std::common_type_t<A, B> max(A a, B b) {
  return a > b || b != b ? a : b;
}

template <class A, class B>
std::common_type_t<A, B> min(A a, B b) {
  return a < b || b != b ? a : b;
}

// One thread runs at a time, so every sum is atomic.
template <class T>
T atomicAdd(T* total, std::common_type_t<T> term) {
  T before = *total;
  *total += term;
  return before;
}

// Threads of a whole warp trade values in pairs.
template <class T>
T __shfl_xor_sync(unsigned members, T mine, int partner_bits, int width) {
  if (members != 0xffffffff || width != 32) abort();
  static T offered[1024];
  offered[threadIdx.x] = mine;
  __syncwarp();
  T theirs = offered[threadIdx.x ^ partner_bits];
  __syncwarp();
  return theirs;
}

#include <cupy/carray.cuh>

// A launch gives the address of each argument. The kernel's signature gives the types.
template <class... Types, size_t... i>
void call(void (*kernel)(Types...), void** arguments, std::index_sequence<i...>) {
  kernel(*static_cast<Types*>(arguments[i])...);
}

template <class... Types>
void call(void (*kernel)(Types...), void** arguments) {
  call(kernel, arguments, std::index_sequence_for<Types...>());
}
