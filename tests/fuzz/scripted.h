/* An executor that runs no kernel: a test's script gives each verdict. */
#ifndef TESTS_FUZZ_SCRIPTED_H
#define TESTS_FUZZ_SCRIPTED_H

#include "fuzz/triage/findings.h"
#include "tests/harness.h"

/* Raises the case's failure, if it has one. `out` starts as a pass. */
typedef void (*script)(const case_file *file, outcome *out);

typedef struct {
  executor executor;
  script verdicts;
  const char *worker_sees; /* the members of a case that each fuzzing worker posts, or NULL */
  int judged, judged_fresh;
  int workers_started;
} scripted;

/* Its targets have these names, which end at a NULL, and all have the signature. It replaces the
 * last one. */
scripted *scripted_start(const char *const *names, const char *signature_text, script verdicts);

/* With the one target "t". */
scripted *scripted_target(const char *signature_text, script verdicts);

/* A fuzzing worker's report of a case, which is written as for case_of(). */
sighting sighting_of(const scripted *s, const target *t, const char *members);

/* Has triage look into such a report on the findings' target. */
sighting_kind report_case(scripted *s, findings *f, const char *members);

static inline bool has_traits(const case_file *file, int index, traits wanted) {
  return (file->c.tensors[index].traits & wanted) == wanted;
}

/* Raises a wrong value in the last operand. */
void give_wrong_value(const case_file *file, outcome *out);

#endif
