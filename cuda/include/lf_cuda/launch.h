/* What cuda/compiler turns launches, shared variables and inline PTX into. */
#pragma once

#include "errors.h"
#include "vectors.h"

struct CUstream_st;
using cudaStream_t = CUstream_st *;

namespace lf_cuda {

LF_CUDA_INLINE lf_cuda_launch config(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                     cudaStream_t = nullptr) {
#ifdef LF_CUDA_EXITED_THREADS_ARRIVE
  return {grid, block, shared_bytes, true, nullptr, nullptr};
#else
  return {grid, block, shared_bytes, false, nullptr, nullptr};
#endif
}

template <class... Arguments> LF_CUDA_INLINE auto pack(Arguments... arguments) {
  return [=](auto use) LF_CUDA_UNSEEN { use(arguments...); };
}

template <class Call> void run_thread(const void *call) { (*static_cast<const Call *>(call))(); }

template <class Kernel, class... Packs>
LF_CUDA_INLINE cudaError_t launch(Kernel kernel, lf_cuda_launch how, Packs... packs) {
  const auto call = [&]() LF_CUDA_UNSEEN { kernel(packs...); };
  how.thread = run_thread<decltype(call)>;
  how.arguments = &call;
  /* An empty grid is an error that leaves nothing undone, so only a caller that asks hears of it.
   */
  return lf_cuda_run(&how) ? cudaSuccess : fail(cudaErrorInvalidConfiguration);
}

template <class T> struct shared {
  lf_cuda_variable *variable;
  T *address;
  shared(const char *name, size_t alignment)
      : variable(lf_cuda_add_shared(name, sizeof(T), alignment)),
        address(static_cast<T *>(lf_cuda_shared_address(variable))) {}
  LF_CUDA_INLINE bool enter() const { return lf_cuda_enter_shared(variable); }
};

LF_CUDA_INLINE void unsupported(const char *what, LF_CUDA_CALLER) {
  lf_cuda_unsupported(what, file, line);
}

/* As a first parameter it takes any argument, and so learns where a variadic function is called. */
struct caller {
  const char *file;
  int line;
  template <class T> caller(const T &, LF_CUDA_CALLER) : file(file), line(line) {}
};

} // namespace lf_cuda

#define LF_CUDA_UNSUPPORTED(Result, name, what)                                                    \
  template <class... Rest> Result name(::lf_cuda::caller at, Rest &&...) {                         \
    lf_cuda_unsupported(what, at.file, at.line);                                                   \
  }

#define LF_CUDA_KEPT extern "C" inline __attribute__((used, visibility("hidden")))

#ifdef __clang__
LF_CUDA_KEPT __attribute__((always_inline, nodebug)) void
lf_cuda_check_alignment(const void *address, size_t alignment) {
  if (reinterpret_cast<uintptr_t>(address) & (alignment - 1))
    lf_cuda_misaligned(reinterpret_cast<uintptr_t>(address), alignment);
}
#endif

/* -fsanitize=alignment calls these. Its data has the alignment's logarithm after a place in the
 * source and a pointer. */
#define LF_CUDA_ON_MISALIGNED(name)                                                                \
  LF_CUDA_KEPT __attribute__((noinline)) void name(void *data, void *address) {                    \
    lf_cuda_misaligned(reinterpret_cast<uintptr_t>(address),                                       \
                       size_t{1} << static_cast<unsigned char *>(data)[24]);                       \
  }
LF_CUDA_ON_MISALIGNED(__ubsan_handle_type_mismatch_v1)
LF_CUDA_ON_MISALIGNED(__ubsan_handle_type_mismatch_v1_abort)
