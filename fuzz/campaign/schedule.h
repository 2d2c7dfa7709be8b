/* The one scheduler: which target is fuzzed next, and for how long. */
#ifndef FUZZ_CAMPAIGN_SCHEDULE_H
#define FUZZ_CAMPAIGN_SCHEDULE_H

#include "fuzz/corpus/case_list.h"
#include "fuzz/triage/findings.h"

#include <signal.h>

typedef struct {
  const target *target;
  double seconds;          /* INFINITY for no limit */
  uint64_t cases;          /* UINT64_MAX for no limit */
  related_causes *related; /* found in earlier turns of targets that call the same function */
} turn;

typedef struct {
  const selection *targets;
  const case_list *known;
  double seconds;            /* shared among the targets */
  uint64_t cases;            /* for each target */
  double seconds_each;       /* if not 0, in place of a share of `seconds` */
  uint64_t cases_an_operand; /* if not 0, in place of `cases` */
  bool all_related;          /* they call one operator on different samples */
  const volatile sig_atomic_t *interrupted;
  /* Fuzzes one target, and gives the seconds that count against the budget. */
  bool (*take_turn)(void *context, const turn *next, double *seconds_used, error *err);
  void *context;
} schedule;

/* Stops at the first error. After an interruption, the targets that had no turn are added to
 * `not_reached`; the first always has one. */
bool schedule_run(const schedule *plan, string_list *not_reached, error *err);

#endif
