/* Merges and prunes a corpus and its pools by what the cases cover. Case files are weighed against
 * case files only, and inputs against inputs: a pool is a cache, and the corpus must stand without
 * it. */
#ifndef FUZZ_CORPUS_UPKEEP_H
#define FUZZ_CORPUS_UPKEEP_H

#include "fuzz/corpus/case_list.h"
#include "fuzz/corpus/coverage_meter.h"

typedef struct {
  executor *executor;
  coverage_meter
      *meter; /* NULL if the code cannot be measured, so a merge keeps all that differs */
  const case_list *loaded;    /* the corpus's cases, and then those to be merged */
  int own_cases;              /* how many are the corpus's */
  const char *corpus, *out;   /* the folders that change */
  const string_list *folders; /* that a merge takes inputs from */
  bool dry_run;

  json_t *changed_cases; /* an array that gets the names of the files added or removed */
  int cases, inputs;     /* that were there before */
  int changed_inputs;
  const target *target; /* that is being worked on */
} upkeep;

/* Each goes through the chosen targets. */
bool upkeep_prune(upkeep *u, error *err);
bool upkeep_merge(upkeep *u, error *err);

#endif
