/* Registered targets. */
#ifndef ORACLE_MODEL_TARGET_H
#define ORACLE_MODEL_TARGET_H

#include "oracle/model/case.h"

#include <string.h>

enum { MAX_VARIANTS = 8, MAX_TARGET_NAME = 128, MAX_REFUSAL = 1024 };

/* The front end gets a copy, in which the function pointers only tell what is present. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning, at 16 bytes */
typedef struct {
  char name[MAX_TARGET_NAME];
  int number; /* its place among the registered targets */
  char file[1024];
  int line;
  signature sig;
  struct {
    char name[MAX_NAME];
    lf_kernel kernel;
  } variants[MAX_VARIANTS];
  lf_kernel reference, shape_inputs;
  double rtol, atol;
  int variant_count;
  bool may_refuse;
  char refusal[MAX_REFUSAL]; /* the pattern in force: its own and --refusal's, joined; or "" */

  /* What a source may add after registering. All are 0 for a target of layoutfuzz.h. */
  char framework[16]; /* the name of the library whose tensors the kernel takes */
  bool by_example;    /* it was made from one recorded call, whose shapes and values it keeps */
  int function;       /* which of its source's functions this is, where all share one lf_kernel */
  const void *example[MAX_TENSORS];   /* each input's values in that call, row-major */
  operand_set gradients[MAX_TENSORS]; /* for each input, the output that is its gradient, if any */
  double seconds;      /* that its turn may take, triage included; 0 for no limit of its own */
  bool can_locate;     /* its source can tell which operation inside the kernel is at fault */
  char warnings[1024]; /* what its cases cannot check: a sentence a line */
  bool is_slow;        /* it has time for so few calls that rechecks must be brief */
  uint64_t most_cases; /* that it can afford, if their number is not given; 0 for no limit */
  int configs;         /* of an autotuner, among which a case's seed chooses; see config_of() */

  /* A variation is a target that a source makes from an example on request. It has the example's
   * name, but other shapes, dtypes or values. */
  bool explores;      /* its turn includes the variations that its source finds worth fuzzing */
  bool can_vary;      /* it has smaller variations, to shrink a failure with */
  bool is_varied;     /* nobody has promised that the kernel takes its shapes, dtypes and values */
  const char *origin; /* if so, JSON that tells its source how to make it again; borrowed */
  bool has_own_layouts;
  case_tensor own_layouts[MAX_TENSORS]; /* those of the recorded call, if any is not plain */
} target;

/* Whether they are one listed target, or variations of it. */
static inline bool is_same_example(const target *a, const target *b) {
  return strcmp(a->name, b->name) == 0;
}

bool target_init(target *t, const lf_target *declared, const conventions *rules, error *err);

/* A pattern that every registered target gets besides its own. --refusal sets it for the workers.
 */
#define REFUSAL_VARIABLE "LAYOUTFUZZ_REFUSAL"

/* Adds `pattern` to the MAX_REFUSAL bytes at `patterns` as an alternative, if it is a valid regular
 * expression. NULL and "" add nothing. `origin` names it in a message. */
bool add_refusal_pattern(char *patterns, const char *pattern, const char *origin, error *err);

int target_variant(const target *t, const char *name); /* its index, or NONE */

/* As lf_register(). NULL on error; see registration_error(). */
target *register_under(const lf_target *declared, const conventions *rules);

/* The same for a variation, whose errors are the caller's alone. */
target *register_variation(const lf_target *declared, const conventions *rules, error *err);

/* For a worker that runs one target: from now on lf_register() only counts the others. */
void register_only(int number);

/* Drops the targets that have this number or a later one. */
void unregister_from(int number);

/* What lf_register() has collected in this process. */
int registered_count(void);
const target *registered_target(int index);
const char *registration_error(void); /* the first, or NULL */

#endif
