/* Merges and prunes a corpus and its pools by what the cases cover. Case files are compared with
 * case files only, and inputs with inputs: a pool is a cache, and the corpus must be complete
 * without it. */
#ifndef FUZZ_CORPUS_UPKEEP_H
#define FUZZ_CORPUS_UPKEEP_H

#include "fuzz/corpus/case_list.h"
#include "fuzz/corpus/coverage_meter.h"

typedef struct {
  executor *executor;
  coverage_meter *meter;      /* NULL for unmeasured code: a merge then drops only repeats */
  const case_list *loaded;    /* the corpus's cases, and then those to be merged */
  int own_cases;              /* how many are the corpus's */
  const char *corpus, *out;   /* the folders that change */
  const string_list *folders; /* that a merge takes inputs from */
  bool merges;                /* or else it prunes */
  bool dry_run;

  json_t *changed_cases; /* an array that gets the names of the files added or removed */
  int cases, inputs;     /* that were there before */
  int changed_inputs;
  const target *target; /* that is being worked on */
} upkeep;

/* Merges or prunes, for each of the chosen targets. */
bool upkeep_run(upkeep *u, error *err);

#endif
