/* Each style has four forms, and a hash of the seed and the operand's name picks one. Each number
 * then follows from a hash of its index. Stored cases rely on these functions, so they never
 * change. They use only integer arithmetic, and floating operations that are exact or round once,
 * which give the same bits on every machine. */
#include "oracle/model/styled_values.h"

#include "oracle/model/spikes.h"

#include <float.h>
#include <math.h>

const char *const STYLE_NAMES[STYLE_COUNT] = {"grid",  "full", "zeros",  "tiny",
                                              "large", "ends", "sparse", "nonfinite"};

/* What a style settles once for a whole tensor. */
typedef struct {
  value_style style;
  dtype type;
  bool declared;    /* the signature gives the operand a range */
  real_range reals; /* what a floating number may be */
  wide_range whole; /* what an integer may be */
  uint64_t key;
  int form;       /* one of four forms of the style */
  int exponent;   /* of a tiny or large number */
  int sign;       /* of every number in the full, tiny and large styles, or 0 for either */
  bool clustered; /* large numbers lie close together, so that only their last bits differ */
  spike_pattern spikes;
} plan;

static uint64_t below(uint64_t bits, int64_t count) { return (bits >> 8) % (uint64_t)count; }

/* From 0 up to but not including 1. */
static double fraction(uint64_t bits) { return (double)(bits >> 11) * 0x1p-53; }

/* The exponent of tiny or large numbers. Three times in four it is at most 32 in size, since few
 * formulas overflow on those. */
static int draw_exponent(const plan *p, uint64_t bits) {
  const bool exact = dtype_is_exact(p->type);
  const int limit = exact                    ? 8 * (int)DTYPES[p->type].bytes - 2
                    : p->style == STYLE_TINY ? -ilogb(DTYPES[p->type].smallest)
                                             : ilogb(DTYPES[p->type].largest) - 1;
  const int most = bits % 4 ? (int)min64(limit, 32) : limit;
  const int exponent = 6 + (int)below(bits, most - 5);
  if (p->style != STYLE_TINY || exact) return exponent;
  const double top = p->declared ? fmax(fabs(p->reals.low), fabs(p->reals.high)) : 1;
  return (top > 0 && top < 1 ? ilogb(top) : 0) - exponent;
}

static int64_t small_integer(uint64_t bits) {
  return (1 - 2 * (int64_t)(bits & 1)) * (1 + (int64_t)below(bits, 3));
}

/* As ldexp(), which is several times slower. Both round once. */
static double scaled(double value, int exponent) {
  const bool is_normal = exponent >= DBL_MIN_EXP && exponent < DBL_MAX_EXP;
  return is_normal ? value * power_of_two(exponent) : ldexp(value, exponent);
}

/* Between 2^exponent and twice that, of either sign. */
static double of_size(int exponent, uint64_t bits) {
  return scaled((1 - 2 * (int)(bits & 1)) * (1 + fraction(bits)), exponent);
}

/* Whether a number is tiny or large, and its exponent if so.
 * The forms: all of about one size; the same, shared by all operands; of every size up to that; and
 * one in eight of that size, among ordinary ones. */
static bool sized_exponent(const plan *p, uint64_t bits, int *exponent) {
  const uint64_t more = mix64(bits);
  const int sign = p->exponent < 0 ? -1 : 1;
  *exponent = p->form == 2 ? sign * (int)below(more, sign * p->exponent + 1)
                           : p->exponent - sign * (int)(more % 2);
  return p->form != 3 || below(more, 8) == 0;
}

/* The forms make these zero: a quarter; half; half, the others being small integers; and all. */
static bool is_zeroed(const plan *p, uint64_t bits) {
  return p->form == 3 || below(mix64(bits), p->form == 0 ? 4 : 2) == 0;
}

/* -1 for the low end, 1 for the high one, 0 for neither. The forms: all low; all high; both ends;
 * both ends among others. */
static int which_end(const plan *p, uint64_t bits) {
  if (!p->declared && !dtype_is_bool(p->type)) return 0;
  if (p->form < 2) return p->form ? 1 : -1;
  return p->form == 3 && bits & 2 ? 0 : bits & 1 ? 1 : -1;
}

/* A branch on a random bit is mispredicted half of the time, so this chooses by an index. */
static inline double either(bool is_so, double if_true, double if_false) {
  const double both[] = {if_false, if_true};
  return both[is_so];
}

/* Inlining with a constant `style` leaves one short loop for each style. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE double styled_real(const plan *p, value_style style, int64_t i, double on_grid) {
  const uint64_t bits = hash_add(p->key, (uint64_t)i);
  const real_range usual = p->declared ? p->reals : (real_range){-2, 2};
  const double full = fma(usual.high - usual.low, fraction(bits), usual.low);
  double value = full;
  int exponent;
  switch (style) {
  case STYLE_ZEROS:
    value = p->form == 2 ? (double)small_integer(bits) : on_grid;
    value = either(is_zeroed(p, bits), either(bits & 2, -0.0, 0.0), value);
    break;
  case STYLE_TINY:
  case STYLE_LARGE:
    if (sized_exponent(p, bits, &exponent)) value = of_size(exponent, bits);
    if (p->clustered)
      value = fma(scaled(DTYPES[p->type].spacing, p->exponent), (double)below(bits, 64),
                  of_size(p->exponent, p->key));
    break;
  case STYLE_ENDS:
    return which_end(p, bits) == 0 ? on_grid : which_end(p, bits) < 0 ? usual.low : usual.high;
  case STYLE_SPARSE:
    /* Where 0 is out of range, the low end stands in for it. In the last form the spikes are so
     * large that a softmax ignores the zeros. */
    if (!is_spike(&p->spikes, i)) return p->reals.low > 0 || p->reals.high < 0 ? p->reals.low : 0;
    value = p->form < 2    ? (double)small_integer(bits)
            : p->form == 2 ? full
                           : of_size(5, bits >> 1 << 1);
    break;
  default: break;
  }
  if (p->sign) value = copysign(value, p->sign);
  if (value < p->reals.low || value > p->reals.high) value = -value;
  return value < p->reals.low || value > p->reals.high ? full : value;
}

ALWAYS_INLINE void restyle_as(const plan *p, value_style style, void *values, int64_t count) {
  float *singles = values;
  double *doubles = values;
  if (number_bytes(p->type) == sizeof *singles)
    for (int64_t i = 0; i < count; i++) singles[i] = (float)styled_real(p, style, i, singles[i]);
  else if (number_bytes(p->type) == sizeof *doubles)
    for (int64_t i = 0; i < count; i++) doubles[i] = styled_real(p, style, i, doubles[i]);
  else
    for (int64_t i = 0; i < count; i++)
      store_real(p->type, values, i, styled_real(p, style, i, load_real(p->type, values, i)));
}

/* The plan is a copy, so that the compiler knows that no store changes it. */
static void restyle_reals(plan p, void *values, int64_t count) {
  switch (p.style) {
  case STYLE_FULL: restyle_as(&p, STYLE_FULL, values, count); break;
  case STYLE_ZEROS: restyle_as(&p, STYLE_ZEROS, values, count); break;
  case STYLE_SPARSE: restyle_as(&p, STYLE_SPARSE, values, count); break;
  default: restyle_as(&p, p.style, values, count);
  }
}

/* Of `width` bits and a sign. One in eight is at an edge of that width, where narrowing shows. */
static wide_int of_width(int width, uint64_t bits) {
  const uint64_t most = UINT64_MAX >> (64 - width);
  const wide_int size = bits % 16 < 2 ? most : mix64(~bits) & most;
  return bits & 1 ? -size - 1 : size;
}

static wide_int styled_integer(const plan *p, int64_t i, wide_int on_grid) {
  const uint64_t bits = hash_add(p->key, (uint64_t)i);
  wide_int value = on_grid;
  int width;
  switch (p->style) {
  case STYLE_FULL:
    if (!p->declared) value = of_width(64 - __builtin_clzll((uint64_t)DTYPES[p->type].max), bits);
    break;
  case STYLE_ZEROS:
    value = is_zeroed(p, bits) ? 0 : p->form == 2 ? small_integer(bits) : on_grid;
    break;
  case STYLE_TINY: value = (int64_t)below(bits, 5) - 2; break;
  case STYLE_LARGE:
    if (sized_exponent(p, bits, &width)) value = of_width(width + 1, bits);
    if (p->clustered) value = of_width(p->exponent + 1, p->key) ^ (int64_t)below(bits, 64);
    break;
  case STYLE_ENDS:
    return which_end(p, bits) == 0  ? on_grid
           : which_end(p, bits) < 0 ? p->whole.low
                                    : p->whole.high;
  case STYLE_SPARSE:
    if (!is_spike(&p->spikes, i)) return p->whole.low > 0 || p->whole.high < 0 ? p->whole.low : 0;
    value = dtype_is_bool(p->type) ? 1 : p->form < 2 ? small_integer(bits) : on_grid;
    break;
  default: break;
  }
  if (p->sign && (value < 0) != (p->sign < 0)) value = ~value;
  if (value < p->whole.low) value = ~value;
  return value < p->whole.low || value > p->whole.high ? on_grid : value;
}

/* The forms: one NaN; one infinity; infinities in one place of eight; and both there. */
static void add_nonfinite(const case_tensor *t, uint64_t key, void *values) {
  const uint64_t form = mix64(key) % 4;
  const int64_t count = tensor_numbers(t), chosen = count ? (int64_t)below(mix64(key), count) : 0;
  for (int64_t i = 0; i < count; i++) {
    const uint64_t bits = hash_add(key, (uint64_t)i);
    if (i != chosen && (form < 2 || below(bits, 8))) continue;
    const bool is_nan = form == 0 || (form == 3 && bits & 2);
    store_real(t->type, values, i, is_nan ? NAN : bits & 1 ? INFINITY : -INFINITY);
  }
}

void restyle_values(const signature *sig, const test_case *c, int index, void *values) {
  const operand *o = &sig->operands[index];
  const case_tensor *t = &c->tensors[index];
  plan p = {.style = c->style, .type = t->type, .declared = o->values.low != NONE};
  p.key = hash_add(hash_add(o->name_hash, c->seed), c->style);
  if (c->style == STYLE_NONFINITE) {
    if (o->nonfinite && !dtype_is_exact(t->type)) add_nonfinite(t, p.key, values);
    return;
  }
  const uint64_t of_case = hash_add(c->seed, c->style), of_tensor = mix64(p.key);
  if (dtype_is_exact(t->type))
    p.whole = integer_values(sig, o, t->type, &c->bound);
  else
    p.reals = real_values(sig, o, t->type, &c->bound);
  const bool sized = c->style == STYLE_TINY || c->style == STYLE_LARGE;
  const bool shared = sized && of_case % 4 == 1;
  p.form = shared ? 1 : (int)(of_tensor % 4);
  if (sized) p.exponent = draw_exponent(&p, mix64(shared ? of_case : of_tensor));
  /* A max that starts from 0, or from some low number, is wrong only if all are below that. */
  static const int signs[] = {0, 0, 0, 0, 0, 1, -1, -1};
  if (sized || c->style == STYLE_FULL) p.sign = signs[below(of_tensor, COUNT_OF(signs))];
  p.clustered = c->style == STYLE_LARGE && below(of_tensor >> 8, 6) == 0;
  if (c->style == STYLE_SPARSE) p.spikes = spike_pattern_of(t, mix64(of_tensor));

  /* If every operand were sparse, their products would all be 0. So one in two stays dense. */
  const bool is_dense = c->style == STYLE_SPARSE && below(of_case, 4) && below(of_tensor, 2) &&
                        __builtin_popcount(sig->inputs) > 1;
  const int64_t count = is_dense ? 0 : tensor_numbers(t);
  if (!dtype_is_exact(t->type))
    restyle_reals(p, values, count);
  else
    for (int64_t i = 0; i < count; i++)
      store_integer(t->type, values, i, styled_integer(&p, i, load_exact(t->type, values, i)));
}
