/* Loads the case files of the chosen targets, from a corpus or by name. */
#ifndef FUZZ_CORPUS_CASE_LIST_H
#define FUZZ_CORPUS_CASE_LIST_H

#include "fuzz/corpus/selection.h"
#include "fuzz/triage/findings.h"

typedef struct {
  char *name;
  case_file file;
} named_case;

typedef struct {
  const selection *targets;
  const target *raw_target; /* a file of raw bytes is decoded as its input; may be NULL */
  bool built_in;            /* with built-in targets, an unknown name gets other advice */
  FILE *log;
  executor *executor; /* which has the targets */
  named_case *items;
  int count;
} case_list;

/* Adds a case, or a folder's cases. Those in a folder whose targets are not here are passed over,
 * and counted in `*passed_over`. */
bool case_list_load(case_list *cases, const char *name, int *passed_over, error *err);
void case_list_free(case_list *cases);

/* The nth choice, from 1, of a name in a corpus for the case that lies in the file `from`. */
path name_in_corpus(const char *corpus, const target *t, const char *from, int n);

#endif
