/* The template of `layoutfuzz repro --lang c`, which replaces this line and the case below. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <layoutfuzz.h>
#include <math.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
  const char *name, *alias;
  DLDataType dtype;
  int fraction_bits, rank;
  int64_t shape[8], strides[8], byte_offset;
  int64_t plain_strides[8], plain_offset; /* of the copy that gives the expected results */
  int64_t overread;                       /* the bytes after an element that may be read */
  bool in_bytes;                          /* the strides count bytes, not elements */
  bool written, absent;
  const void *values; /* row-major */
  const void *fill;   /* one element for the gaps, or NULL */
  DLTensor live;
  int64_t bytes, byte_strides[8];
} tensor;

struct lf_call {
  tensor tensors[17];
  struct {
    const char *name;
    long double value; /* holds any int64_t exactly */
  } numbers[33];
};

/* The case. */
#define TARGET "scale"
#define VARIANT "kernel"
#define TOLERANCE 1e-5
#define RTOL 0
#define ATOL 0
#define TIMEOUT_SECONDS 10
#define DEVICE kDLCPU
static const lf_call CALLS[] = {{.tensors = {{"x", .dtype = {kDLFloat, 32, 1}}}}};

/* What runs it. */
static lf_kernel kernel, reference;
static lf_status (*caller)(lf_kernel, lf_call *);
static bool may_refuse, finished;
static lf_call *running;

void lf_register(const lf_target *declared) {
  if (strcmp(declared->name, TARGET) != 0) return;
  for (const lf_variant *v = declared->variants; v < declared->variants + declared->variant_count;
       v++)
    if (!v->name || strcmp(v->name, VARIANT) == 0) kernel = v->kernel;
  reference = declared->reference ? declared->reference : kernel;
  may_refuse = declared->may_refuse;
}

void lf_call_through(lf_status (*through)(lf_kernel, lf_call *)) { caller = through; }

static tensor *named(lf_call *call, const char *name) {
  tensor *t = call->tensors;
  while (strcmp(t->name, name) != 0) t++;
  return t;
}

const DLTensor *lf_tensor(lf_call *call, const char *name) {
  return named(call, name)->absent ? NULL : &named(call, name)->live;
}

const int64_t *lf_byte_strides(lf_call *call, const char *name) {
  return named(call, name)->absent ? NULL : named(call, name)->byte_strides;
}

static long double scalar(const lf_call *call, const char *name) {
  int i = 0;
  while (strcmp(call->numbers[i].name, name) != 0) i++;
  return call->numbers[i].value;
}

int64_t lf_int(lf_call *call, const char *name) { return (int64_t)scalar(call, name); }
double lf_float(lf_call *call, const char *name) { return (double)scalar(call, name); }

lf_status lf_refuse(lf_call *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
  return (void)call, LF_REFUSED;
}

lf_status lf_skip(lf_call *call, const char *format, ...) {
  return (void)call, (void)format, LF_SKIP;
}

lf_status lf_broken(lf_call *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
  (void)call, _exit(2);
}

/* Zeroed, with a margin on each side. Only the pages that are touched take memory. */
enum { MARGIN = 4096, MOST_WATCHED = 1 << 24 };
static char *allocate(int64_t bytes) {
  char *start = mmap(NULL, (size_t)(bytes + MARGIN + MARGIN), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(start != MAP_FAILED);
  return start + MARGIN;
}

void *lf_scratch(lf_call *call, size_t bytes) {
  char *start = allocate((int64_t)bytes);
  ASAN_POISON_MEMORY_REGION(start + bytes, MARGIN);
  return (void)call, start;
}

static int64_t item(const tensor *t) { return t->dtype.bits / 8 * (int64_t)t->dtype.lanes; }
static int64_t watched(const tensor *t) {
  return MARGIN + (t->bytes < MOST_WATCHED ? t->bytes : 0) + MARGIN;
}
static char *watched_start(const tensor *t) { return (char *)t->live.data - MARGIN; }

static int64_t count(const tensor *t) {
  int64_t n = !t->absent;
  for (int d = 0; d < t->rank; d++) n *= t->shape[d];
  return n;
}

static int64_t byte_of(const tensor *t, int64_t index) {
  int64_t at = t->byte_offset;
  for (int d = t->rank - 1; d >= 0; index /= t->shape[d--])
    at += index % t->shape[d] * t->byte_strides[d];
  return at;
}

static char *element(const tensor *t, int64_t index) {
  return (char *)t->live.data + byte_of(t, index);
}

#define EACH_TENSOR(t, call) for (tensor * (t) = (call)->tensors; (t)->name; (t)++)
#define EACH_ELEMENT(i, t) for (int64_t(i) = 0; (i) < count(t); (i)++)

void lf_span(const DLTensor *view, void **first_byte, size_t *bytes) {
  const int64_t size = view->dtype.bits / 8 * (int64_t)view->dtype.lanes;
  int64_t low = 0, high = size;
  bool empty = false;
  for (int d = 0; d < view->ndim; d++) {
    int64_t stride = view->strides[d] * size;
    EACH_TENSOR(t, running) if (view->strides == t->strides) stride = t->byte_strides[d];
    *(stride < 0 ? &low : &high) += stride * (view->shape[d] - 1);
    empty |= view->shape[d] == 0;
  }
  *first_byte = (char *)lf_data(view) + (empty ? 0 : low);
  *bytes = empty ? 0 : (size_t)(high - low);
  if (*bytes < MOST_WATCHED)
    ASAN_UNPOISON_MEMORY_REGION(*first_byte, *bytes); /* it may be copied */
}

/* In the four rounds the gaps hold NaN, a very large number, a very negative one and 0. Except for
 * 0, the lowest byte differs between tensors, so that a gap copied to a gap shows. */
static char gap_byte(const lf_call *call, const tensor *t, int round, int64_t at) {
  static const int bytes[] = {0xff, 0x7b, 0xfb, 0x10};
  const int64_t part = at % (t->dtype.bits / 8);
  if (t->fill) return ((const char *)t->fill)[part];
  return (char)(round == 3 ? 0 : bytes[round] - (part ? 0 : t - call->tensors));
}

static void lay_out(lf_call *call, int round) {
  EACH_TENSOR(t, call) {
    if (t->absent) t->dtype.bits = 8; /* it gets a storage like any other, without elements */
    for (int d = 0; d < t->rank; d++) {
      t->byte_strides[d] = t->strides[d] * (t->in_bytes ? 1 : item(t));
      t->strides[d] = t->byte_strides[d] / item(t);
    }
    tensor *holder = t->alias ? named(call, t->alias) : t;
    if (holder->bytes < t->byte_offset) holder->bytes = t->byte_offset;
    EACH_ELEMENT(i, t)
    if (holder->bytes < byte_of(t, i) + item(t)) holder->bytes = byte_of(t, i) + item(t);
  }
  EACH_TENSOR(t, call) {
    t->live =
        (DLTensor){allocate(t->bytes),      {DEVICE, 0}, t->rank, t->dtype, t->shape, t->strides,
                   (uint64_t)t->byte_offset};
    for (int64_t at = 0; at < watched(t); at++) watched_start(t)[at] = gap_byte(call, t, round, at);
  }
  EACH_TENSOR(t, call) if (t->alias) t->live.data = named(call, t->alias)->live.data;
  EACH_TENSOR(t, call)
  EACH_ELEMENT(i, t)
  if (t->values) memcpy(element(t, i), (const char *)t->values + i * item(t), (size_t)item(t));
}

static void assert_gaps_kept(lf_call *call, const tensor *t, int round) {
  char *now = memcpy(allocate(watched(t)), watched_start(t), (size_t)watched(t));
  EACH_TENSOR(sharer, call) EACH_ELEMENT(i, sharer) {
    const int64_t first = MARGIN + byte_of(sharer, i);
    for (int64_t at = first;
         sharer->live.data == t->live.data && at < first + item(sharer) && at < watched(t); at++)
      now[at] = gap_byte(call, t, round, at);
  }
  for (int64_t at = 0; at < watched(t); at++)
    if (now[at] != gap_byte(call, t, round, at))
      fail_msg("byte %lld of the storage of %s is no element, but was written",
               (long long)(at - MARGIN), t->name);
}

/* False if the kernel skipped the case. */
static bool run(lf_kernel function, lf_call *call, int round) {
  lay_out(running = call, round);
  EACH_TENSOR(t, call)
  if (!t->alias) ASAN_POISON_MEMORY_REGION(watched_start(t), (size_t)watched(t));
  EACH_TENSOR(t, call)
  EACH_ELEMENT(i, t) ASAN_UNPOISON_MEMORY_REGION(element(t, i), (size_t)(item(t) + t->overread));
  alarm(TIMEOUT_SECONDS);
  const lf_status status = caller ? caller(function, call) : function(call);
  EACH_TENSOR(t, call)
  if (!t->alias) ASAN_UNPOISON_MEMORY_REGION(watched_start(t), (size_t)watched(t));
  if (status != LF_OK && status != LF_SKIP && !may_refuse)
    fail_msg("%s", "the kernel refused the case");
  EACH_TENSOR(t, call) {
    bool stays = !t->written;
    EACH_TENSOR(other, call) stays &= other == t || other->live.data != t->live.data;
    EACH_ELEMENT(i, t)
    if (stays && memcmp(element(t, i), (const char *)t->values + i * item(t), (size_t)item(t)) != 0)
      fail_msg("element %lld of the input %s was modified", (long long)i, t->name);
    if (!t->alias) assert_gaps_kept(call, t, round);
  }
  return status == LF_OK;
}

/* The value of an element, from its bits. A part is real or imaginary, or an opaque byte. */
static long double number(const tensor *t, int64_t index, int64_t part) {
  const int width = t->dtype.bits / (t->dtype.code == kDLComplex ? 2 : 1);
  uint64_t bits = 0;
  memcpy(&bits, element(t, index) + part * width / 8, (size_t)width / 8);
  const uint64_t sign = bits & UINT64_C(1) << (width - 1), one = UINT64_C(1) << t->fraction_bits;
  if (!t->fraction_bits) return bits - (t->dtype.code == kDLInt ? 2.0L * sign : 0);
  const int top = (1 << (width - 1 - t->fraction_bits)) - 1, power = (int)((bits - sign) / one);
  const long double size =
      ldexpl(bits % one + (power ? one : 0), power + !power - top / 2 - t->fraction_bits);
  const bool finite = power < top || (t->dtype.code == LF_F8E4M3 && bits % one < one - 1);
  return (sign ? -1 : 1) * (finite ? size : bits % one ? NAN : INFINITY);
}

static void assert_same(const tensor *t, const tensor *copy) {
  const bool exact = !t->fraction_bits;
  for (int part = 0; part < (t->dtype.code == kDLComplex ? 2 : t->dtype.lanes); part++) {
    long double scale = 0;
    EACH_ELEMENT(i, t)
    if (!exact && isfinite(number(copy, i, part)))
      scale = fmaxl(scale, fabsl(number(copy, i, part)));
    EACH_ELEMENT(i, t) {
      const long double actual = number(t, i, part), expected = number(copy, i, part);
      if (actual != expected && !(isnan(actual) && isnan(expected)) &&
          !(isfinite(expected) && fabsl(actual - expected) <=
                                      TOLERANCE * scale + !exact * (ATOL + RTOL * fabsl(expected))))
        fail_msg("element %lld of %s is %Lg, not %Lg", (long long)i, t->name, actual, expected);
    }
  }
}

static void layout_does_not_matter(void **state) {
  if (!kernel) fail_msg("%s", "the target is not linked in; build with the command at the top");
  for (int round = 0; round < 4; round++)
    for (const lf_call *given = CALLS; given < CALLS + sizeof CALLS / sizeof(lf_call); given++) {
      lf_call call = *given, copy = *given;
      EACH_TENSOR(t, &copy) {
        t->alias = NULL;
        t->fill = NULL;
        t->byte_offset = t->plain_offset;
        memcpy(t->strides, t->plain_strides, sizeof t->strides);
      }
      /* The copy gets another round's filler, or an unwritten element would be the same in both. */
      if (!run(reference, &copy, (round + 1) % 4) || !run(kernel, &call, round)) continue;
      EACH_TENSOR(t, &call) if (t->written) assert_same(t, named(&copy, t->name));
    }
  (void)state;
}

/* A leak is not what this test is about. */
const char *__asan_default_options(void) { return "detect_leaks=0"; }

static void fail_on_early_exit(void) {
  if (!finished) _exit(fputs("the kernel called exit()\n", stderr) < 0 ? 2 : 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(layout_does_not_matter)};
  atexit(fail_on_early_exit);
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  finished = true;
  return failed;
}
