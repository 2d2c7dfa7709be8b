/* Measures how much each mutant changes the results of its original. It loads the generated
 * targets in layoutfuzz's place, and shares no code with it.
 *
 *   driver LIBRARY DTYPE RESULT_DTYPE W_RANK Y_RANK ROWS LEAST_WIDTH MOST_WIDTH LIMIT ORIGINAL \
 *          MUTANT...
 *
 * Prints "MUTANT ROUNDINGS VALUES OUTRIGHT" for the first kind of values that changes a result by
 * more than LIMIT roundings, or else for the kind that changes one most; or "MUTANT inf crash 1".
 * OUTRIGHT is 1 if some change is also over LIMIT times what one rounding of the inputs does to
 * that result, and so does not rest on cancellation. */
#include "operands.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { TRIALS_PER_KIND = 24, MAX_TARGETS = 1024, FIRST_MUTANT_ARGUMENT = 11 };

typedef struct {
  const dtype *type, *result;
  int w_rank, y_rank;
  int64_t most_rows, least_width, most_width;
  double limit;
  lf_kernel original;
} experiment;

struct lf_call {
  operand x, w, y;
};

static lf_variant targets[MAX_TARGETS]; /* each under its target's name */
static int target_count;

void lf_register(const lf_target *declared) {
  if (target_count < MAX_TARGETS)
    targets[target_count++] = (lf_variant){declared->name, declared->variants[0].kernel};
}

const DLTensor *lf_tensor(lf_call *call, const char *name) {
  return name[0] == 'x' ? &call->x.tensor : name[0] == 'w' ? &call->w.tensor : &call->y.tensor;
}

static _Noreturn void fail(const char *problem, const char *subject) {
  fprintf(stderr, "driver: %s: %s\n", problem, subject);
  exit(2);
}

static lf_kernel kernel_named(const char *name) {
  for (int i = 0; i < target_count; i++)
    if (strcmp(targets[i].name, name) == 0) return targets[i].kernel;
  fail("no such target", name);
}

/* Any change of an integer, or of what is finite, is infinite. */
static long double distance_between(const dtype *type, const void *expected, const void *got) {
  long double squares = 0;
  for (int part = 0; part < type->parts; part++) {
    const long double a = read_part(type, expected, part), b = read_part(type, got, part);
    if (a == b || (isnan(a) && isnan(b))) continue;
    if (is_integer(type) || !isfinite(a) || !isfinite(b)) return INFINITY;
    squares += (a - b) * (a - b);
  }
  return sqrtl(squares);
}

/* Relative to the expected element. */
static double roundings_between(const dtype *type, const void *expected, const void *got) {
  const long double distance = distance_between(type, expected, got);
  if (distance == 0 || isinf(distance)) return (double)distance;
  long double size = 0;
  for (int part = 0; part < type->parts; part++) {
    const long double a = read_part(type, expected, part);
    if (isfinite(a)) size += a * a;
  }
  return (double)(distance / fmaxl(sqrtl(size), type->least_normal) / type->rounding);
}

/* Runs the kernel and returns a packed copy of y. What it does not write stays conspicuous. */
static char *results_of(lf_kernel kernel, lf_call *call) {
  const operand *y = &call->y;
  const int64_t width = y->shape[1], count = y->shape[0] * width, size = item_size(y->type);
  char *results = malloc((size_t)(count * size));
  if (!results) fail("out of memory", "results");
  for (int64_t k = 0; k < count; k++) memset(item_at(y, k / width, k % width), 0x7b, (size_t)size);
  kernel(call);
  for (int64_t k = 0; k < count; k++)
    memcpy(results + k * size, item_at(y, k / width, k % width), (size_t)size);
  return results;
}

/* Moves each number of x by one unit in its last place, which is one or two roundings. */
static void disturb(const operand *x) {
  for (int64_t i = 0; i < (x->strides[0] ? x->shape[0] : 1); i++)
    for (int64_t j = 0; j < (x->strides[1] ? x->shape[1] : 1); j++)
      for (int part = 0; part < x->type->parts; part++) {
        const double factor = 1 + (random_integer(0, 1) ? 1.1 : -1.1) * x->type->rounding;
        void *item = item_at(x, i, j);
        write_float(x->type, item, part, (double)read_part(x->type, item, part) * factor);
      }
}

/* Whether some result differs by over the limit times what disturbing the inputs does to it. */
static bool differs_outright(const experiment *e, lf_call *call, const char *expected,
                             const char *got) {
  enum { DISTURBANCES = 6 };
  if (is_integer(e->type) || is_integer(e->result)) return true;
  char *runs[DISTURBANCES + 1] = {results_of(e->original, call)};
  for (int n = 1; n <= DISTURBANCES; n++) {
    disturb(&call->x);
    runs[n] = results_of(e->original, call);
  }
  const int64_t size = item_size(e->result), bytes = call->y.shape[0] * call->y.shape[1] * size;
  bool outright = false;
  for (int64_t at = 0; at < bytes && !outright; at += size) {
    double moved = 0;
    for (int n = 1; n <= DISTURBANCES; n++)
      moved += (double)distance_between(e->result, runs[n - 1] + at, runs[n] + at) / DISTURBANCES;
    outright = roundings_between(e->result, expected + at, got + at) > e->limit &&
               distance_between(e->result, expected + at, got + at) > e->limit * moved;
  }
  for (int n = 0; n <= DISTURBANCES; n++) free(runs[n]);
  return outright;
}

static double change_in_one_trial(const experiment *e, lf_kernel mutant, value_kind kind,
                                  bool *outright) {
  const int64_t rows = random_integer(1, e->most_rows);
  const int64_t width = random_integer(e->least_width, e->most_width);
  lf_call call;
  open_operand(&call.x, e->type, 2, rows, width, true);
  open_operand(&call.w, e->type, e->w_rank ? e->w_rank : 1, rows, e->w_rank ? width : 1, true);
  open_operand(&call.y, e->result, e->y_rank, rows, e->y_rank == 2 ? width : rows, false);
  fill_operand(&call.x, kind);
  fill_operand(&call.w, random_integer(0, 1) ? kind : ORDINARY);

  char *expected = results_of(e->original, &call), *got = results_of(mutant, &call);
  const int64_t size = item_size(e->result), bytes = call.y.shape[0] * call.y.shape[1] * size;
  double change = 0;
  for (int64_t at = 0; at < bytes; at += size)
    if (memcmp(expected + at, got + at, (size_t)size) != 0)
      change = fmax(change, roundings_between(e->result, expected + at, got + at));
  *outright = change > e->limit && differs_outright(e, &call, expected, got);

  free(expected);
  free(got);
  close_operand(&call.x);
  close_operand(&call.w);
  close_operand(&call.y);
  return change;
}

static void measure(const experiment *e, const char *name) {
  const lf_kernel mutant = kernel_named(name);
  double largest = 0;
  value_kind shown_by = ORDINARY;
  bool outright = false;
  for (value_kind kind = ORDINARY; kind < VALUE_KINDS && !outright; kind++) {
    const bool is_shown = largest > e->limit;
    for (int trial = 0; trial < TRIALS_PER_KIND && !outright; trial++) {
      const double change = change_in_one_trial(e, mutant, kind, &outright);
      if (change <= largest || is_shown) continue;
      largest = change;
      shown_by = kind;
    }
  }
  printf("%s %.9g %s %d\n", name, largest, VALUE_NAMES[shown_by], outright);
}

static void measure_in_a_child(const experiment *e, const char *name) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    measure(e, name);
    exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) fail("could not run", name);
  if (WIFSIGNALED(status))
    printf("%s inf crash 1\n", name);
  else if (WEXITSTATUS(status) != 0)
    fail("could not measure", name);
}

int main(int argc, char **argv) {
  if (argc < FIRST_MUTANT_ARGUMENT) fail("too few arguments", "see the top of main.c");
  if (!dlopen(argv[1], RTLD_NOW)) fail("could not load", dlerror());
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  const experiment e = {.type = dtype_named(argv[2]),
                        .result = dtype_named(argv[3]),
                        .w_rank = (int)strtol(argv[4], NULL, 10),
                        .y_rank = (int)strtol(argv[5], NULL, 10),
                        .most_rows = strtol(argv[6], NULL, 10),
                        .least_width = strtol(argv[7], NULL, 10),
                        .most_width = strtol(argv[8], NULL, 10),
                        .limit = strtod(argv[9], NULL),
                        .original = kernel_named(argv[10])};
  if (!e.type || !e.result) fail("no such dtype", e.type ? argv[3] : argv[2]);
  for (int i = FIRST_MUTANT_ARGUMENT; i < argc; i++) measure_in_a_child(&e, argv[i]);
  return 0;
}
