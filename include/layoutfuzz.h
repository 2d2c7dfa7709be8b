/* layoutfuzz: the one header that a kernel under test includes. C11 and C++17.
 *
 *   static lf_status scale(lf_call *call) { ...; return LF_OK; }
 *   LF_TARGET(scale, "x: f32[M, N], k: 1..4 -> y: f32[M, N]");
 *
 * The functions are defined by the process that loads the kernel, so there is nothing to link. */
#ifndef LAYOUTFUZZ_H
#define LAYOUTFUZZ_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LF_VERSION "0.1.0"

/* DLDataType.code of `bool`, which has 8 bits. DLPack names it kDLBool from version 0.8. */
#define LF_BOOL 6

/* The codes of f8e4m3 and f8e5m2, which newer DLPacks name kDLFloat8_e4m3fn and kDLFloat8_e5m2.
 * An element of bytes(N) has the code kDLUInt, 8 bits and N lanes. */
#define LF_F8E4M3 10
#define LF_F8E5M2 12

#define LF_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lf_status {
  LF_OK = 0,     /* every output is written */
  LF_SKIP = 1,   /* the case is invalid in a way that the signature cannot say */
  LF_REFUSED = 2 /* an error; return it through lf_refuse(), which records why */
} lf_status;

/* The operands of one call. Valid until the kernel returns. */
typedef struct lf_call lf_call;

typedef lf_status (*lf_kernel)(lf_call *call);

/* Operands by their names in the signature. Asking for a name that it lacks is an error in the
 * target: the call ends there, and the command exits with status 2.
 * A tensor's strides count elements and are never NULL. An optional tensor that is absent is NULL.
 */
LF_API const DLTensor *lf_tensor(lf_call *call, const char *name);
LF_API int64_t lf_int(lf_call *call, const char *name);  /* an integer scalar, or a named dim */
LF_API double lf_float(lf_call *call, const char *name); /* any scalar */

/* The address of the element whose indices are all 0. `data` alone is the storage's start. */
static inline void *lf_data(const DLTensor *tensor) {
  return (char *)tensor->data + tensor->byte_offset;
}

/* A tensor's strides in bytes, or NULL if it is absent. A tensor that `may be field` needs these,
 * since its `strides` are cut to whole elements. */
LF_API const int64_t *lf_byte_strides(lf_call *call, const char *name);

/* The memory that a tensor's elements span, gaps included, as for a copy to a device. The first
 * byte is below lf_data() if a stride is negative. An empty tensor spans 0 bytes. After this call,
 * to read the gaps is no fault; to use or change them still is. If a span is over 64 MiB and nearly
 * all gaps, the call ends here and the case is skipped. */
LF_API void lf_span(const DLTensor *tensor, void **first_byte, size_t *bytes);

/* Records why the kernel gives up, and returns LF_REFUSED. */
LF_API lf_status lf_refuse(lf_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records why the case is invalid, and returns LF_SKIP. A run counts its skipped cases by reason.
 */
LF_API lf_status lf_skip(lf_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For a fault of the environment, such as a missing device or a library that will not start. The
 * command ends with this message and status 2. Return what it returns. */
LF_API lf_status lf_broken(lf_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed, 64-byte aligned memory that lasts until the kernel returns. Never NULL. Unlike malloc's,
 * it is not lost when the kernel crashes. Call it from the kernel's own thread. */
LF_API void *lf_scratch(lf_call *call, size_t bytes);

typedef struct lf_variant {
  const char *name;
  lf_kernel kernel;
} lf_variant;

/* Fields are only ever added at the end, and zero always means the default. */
typedef struct lf_target {
  size_t size; /* sizeof(lf_target), as the caller was compiled */
  const char *name;
  const char *signature;
  const lf_variant *variants; /* 1 to 8; a lone one may have a NULL name, and is then "kernel" */
  size_t variant_count;

  /* Gives the right outputs; sees contiguous tensors only. If NULL, each variant is compared with
   * itself on contiguous copies. */
  lf_kernel reference;

  /* Rewrites the generated inputs, which it sees contiguous, to meet the kernel's preconditions,
   * or returns LF_SKIP. It must leave acceptable values as they are: where a broadcast makes
   * elements equal it is asked again, and the case is skipped if it objects. May be NULL. */
  lf_kernel shape_inputs;

  /* A result may differ by atol + rtol * |expected|. If both are 0 they follow the dtype. */
  double rtol;
  double atol;

  bool may_refuse; /* refusals count as skipped cases, not as findings */

  const char *file; /* where the target is defined, for messages; may be NULL */
  int line;

  /* A POSIX extended regular expression. An abort whose message matches it, as of a failed
   * assertion, is the kernel declining the case, which is skipped. May be NULL. */
  const char *refusal;
} lf_target;

/* Adds a target. Call it while the module loads, as from LF_ON_LOAD. Everything is copied. */
LF_API void lf_register(const lf_target *declared);

/* For this header's own use: kernels are then called through `caller`. */
LF_API void lf_call_through(lf_status (*caller)(lf_kernel kernel, lf_call *call));

#ifdef __cplusplus
}
#endif

/* Opens a function that runs when the module loads: LF_ON_LOAD(mine) { lf_register(&target); } */
#define LF_ON_LOAD(id) __attribute__((constructor)) static void lf_on_load_##id(void)

/* Registers a function as a target of the same name. */
#define LF_TARGET(function, signature_text)                                                        \
  LF_ON_LOAD(target_##function) {                                                                  \
    static const lf_variant lf_only_variant = {"kernel", function};                                \
    static lf_target lf_this_target;                                                               \
    lf_this_target.size = sizeof lf_this_target;                                                   \
    lf_this_target.name = #function;                                                               \
    lf_this_target.signature = (signature_text);                                                   \
    lf_this_target.variants = &lf_only_variant;                                                    \
    lf_this_target.variant_count = 1;                                                              \
    lf_this_target.file = __FILE__;                                                                \
    lf_this_target.line = __LINE__;                                                                \
    lf_register(&lf_this_target);                                                                  \
  }                                                                                                \
  struct lf_target /* takes the caller's semicolon */

#if defined(__cplusplus) && defined(__cpp_exceptions)
extern "C++" {
#include <exception>

/* An exception that leaves a kernel is a refusal. */
static lf_status lf_call_catching(lf_kernel kernel, lf_call *call) {
  try {
    return kernel(call);
  } catch (const std::exception &error) {
    return lf_refuse(call, "%s", error.what());
  } catch (...) {
    return lf_refuse(call, "%s", "an exception that is no std::exception");
  }
}
LF_ON_LOAD(catch_exceptions) { lf_call_through(lf_call_catching); }
}
#endif

#endif
