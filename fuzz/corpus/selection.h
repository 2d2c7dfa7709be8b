/* The targets that a run is about, out of all that its SOURCEs have. */
#ifndef FUZZ_CORPUS_SELECTION_H
#define FUZZ_CORPUS_SELECTION_H

#include "oracle/model/target.h"
#include "support/files.h"

typedef struct {
  target *all;
  int all_count;
  bool *is_chosen; /* for each of `all` */
  target **items;  /* the chosen ones, in order */
  int count;
} selection;

/* Chooses the targets that a glob names, or all if there is no glob. With `by_part`, a glob may
 * also name what comes before a target's "/". Fails if a glob names nothing; the
 * other globs still choose their targets. */
bool selection_make(selection *chosen, target *all, int all_count, const string_list *globs,
                    bool by_part, error *err);
void selection_free(selection *chosen);

/* For a mistyped name of a target. */
phrase selection_hint(const selection *chosen, const char *typed);

/* What comes before the first "/" of a target's name. */
path part_of(const char *name);

#endif
