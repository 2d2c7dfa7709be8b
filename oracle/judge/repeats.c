#include "oracle/judge/repeats.h"

#include <stdlib.h>

enum {
  MOST_KEPT_BYTES = 1 << 13, /* of one call's results */
  ACCEPTED_IN_A_ROW = 4,
  RECHECK_ONE_IN = 16,
};

/* A new entry takes the place of any other that its hash falls on. */
struct repeat_table {
  struct {
    uint64_t inputs;
    value_set *results;
  } calls[512];
  struct {
    uint64_t hash;
    unsigned accepted, seen;
  } differences[1024];
};

repeat_table *repeats_new(void) { return must(calloc(1, sizeof(repeat_table))); }

void repeats_free(repeat_table *r) {
  for (int i = 0; r && i < COUNT_OF(r->calls); i++) {
    if (r->calls[i].results) value_set_free(r->calls[i].results);
    free(r->calls[i].results);
  }
  free(r);
}

const value_set *repeats_results(const repeat_table *r, uint64_t inputs) {
  const uint64_t place = inputs % COUNT_OF(r->calls);
  return r && r->calls[place].inputs == inputs ? r->calls[place].results : NULL;
}

void repeats_keep_results(repeat_table *r, uint64_t inputs, const test_case *c, operand_set outputs,
                          const value_set *results) {
  int64_t bytes = 0;
  for (int i = 0; next_operand(outputs, &i); i++) bytes += tensor_bytes(&c->tensors[i]);
  if (!r || bytes > MOST_KEPT_BYTES) return;
  const uint64_t place = inputs % COUNT_OF(r->calls);
  if (!r->calls[place].results) r->calls[place].results = must(calloc(1, sizeof(value_set)));
  r->calls[place].inputs = inputs;
  copy_values(c, outputs, r->calls[place].results, results);
}

bool repeats_excuse(repeat_table *r, uint64_t hash) {
  const uint64_t place = hash % COUNT_OF(r->differences);
  return r && r->differences[place].hash == hash &&
         r->differences[place].accepted >= ACCEPTED_IN_A_ROW &&
         ++r->differences[place].seen % RECHECK_ONE_IN != 0;
}

void repeats_note_recheck(repeat_table *r, uint64_t hash, bool was_accepted) {
  if (!r) return;
  const uint64_t place = hash % COUNT_OF(r->differences);
  if (r->differences[place].hash != hash || !was_accepted) r->differences[place].accepted = 0;
  r->differences[place].hash = hash;
  r->differences[place].accepted += was_accepted;
}
