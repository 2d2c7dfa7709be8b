/* Linked into a copy of a worker, this gives each case's inputs the layouts that other test suites
 * use. Shapes, dtypes, values, sanitizers and the oracle stay ours. BENCH_LAYOUTS names the kind.
 */
#include "fuzz/generate/decode.h"

#include <stdlib.h>
#include <string.h>

__typeof__(decode_next) __real_decode_next, __wrap_decode_next;

/* A view of a contiguous parent. */
typedef struct {
  int order[MAX_RANK];     /* of the dims in memory, outermost first */
  int64_t steps[MAX_RANK]; /* 0 expands the dim */
  int64_t offset;
} view;

static void swap(int *a, int *b) {
  const int kept = *a;
  *a = *b;
  *b = kept;
}

/* PyTorch's noncontiguous_like(): empty(*shape, 2)[..., 1]. */
static void doubled(view *v, int rank) {
  if (rank > 0) v->steps[rank - 1] = 2;
  v->offset = 1;
}

static void one_of_fixed_set(view *v, int rank, rng *r) {
  enum { CONTIGUOUS, TRANSPOSED, SLICED, PERMUTED, CHANNELS_LAST, FORMS };
  const int64_t form = rng_below(r, FORMS);
  if (form == TRANSPOSED && rank > 1) swap(&v->order[rank - 2], &v->order[rank - 1]);
  if (form == SLICED && rank > 0) v->steps[rng_below(r, rank)] = 2;
  for (int d = 0; form == PERMUTED && d < rank; d++) v->order[d] = rank - 1 - d;
  for (int d = 1; form == CHANNELS_LAST && d + 1 < rank; d++) swap(&v->order[d], &v->order[d + 1]);
}

/* Each of the three half of the time, so that they come alone as well as together. */
static void naive_random(view *v, int rank, rng *r) {
  const bool permute = rng_one_in(r, 2), step = rng_one_in(r, 2), expand = rng_one_in(r, 2);
  for (int d = rank - 1; permute && d > 0; d--) swap(&v->order[d], &v->order[rng_below(r, d + 1)]);
  for (int d = 0; d < rank; d++) {
    if (step) v->steps[d] = 1 + rng_below(r, 3);
    if (expand && rng_one_in(r, 2)) v->steps[d] = 0;
  }
}

static void lay_out(const view *v, layout *l) {
  int64_t packed = l->item;
  for (int64_t place = min64(l->rank, MAX_RANK) - 1; place >= 0; place--) {
    const int d = v->order[place];
    l->strides[d] = packed * v->steps[d];
    if (v->steps[d]) packed = l->strides[d] * max64(l->shape[d], 1);
  }
  l->offset = v->offset * l->item;
}

/* Draws again if the signature rules a layout out, and in the end leaves the input contiguous. */
static void draw_input(const char *kind, const signature *sig, test_case *c, int index, rng *r) {
  const case_tensor plain = c->tensors[index];
  for (int attempt = 0; attempt < 4; attempt++) {
    view v = {{0, 1, 2, 3, 4, 5, 6, 7}, {1, 1, 1, 1, 1, 1, 1, 1}, 0};
    if (strcmp(kind, "doubled") == 0) doubled(&v, plain.layout.rank);
    if (strcmp(kind, "fixed") == 0) one_of_fixed_set(&v, plain.layout.rank, r);
    if (strcmp(kind, "naive") == 0) naive_random(&v, plain.layout.rank, r);
    lay_out(&v, &c->tensors[index].layout);
    if (case_finish(sig, c, index, NULL)) return;
  }
  c->tensors[index] = plain;
}

void __wrap_decode_next(const signature *sig, const uint8_t *bytes, size_t size,
                        decoded_shapes *last, test_case *c) {
  const char *kind = getenv("BENCH_LAYOUTS");
  if (!kind) die("BENCH_LAYOUTS must be doubled, fixed or naive");
  __real_decode_next(sig, bytes, size, last, c);
  rng r = {case_hash(sig, c)};
  case_make_plain(sig, c);
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i])) draw_input(kind, sig, c, i, &r);
}
