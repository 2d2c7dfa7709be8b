/* What the commands start from: the targets that the command line names, and their cases. */
#ifndef FUZZ_CAMPAIGN_CAMPAIGN_H
#define FUZZ_CAMPAIGN_CAMPAIGN_H

#include "fuzz/cli/options.h"

typedef struct {
  char *name;
  case_file file;
} named_case;

typedef struct {
  const options *options;
  program program;
  executor executor;
  executor collection; /* if the SOURCE is one; `executor` then has some of its parts, or none */
  string_list parts;   /* those that are wanted */
  bool *selected;      /* for each of the executor's targets */
  int selected_count;
  named_case *cases;
  int case_count;
} workbench;

typedef int (*workbench_command)(workbench *w, error *err);

/* Builds and loads the targets, runs the command, and cleans up. Gives the exit status. */
int with_workbench(const options *o, build_kind wanted, workbench_command run, error *err);

/* Its halves, for a command that prepares the program itself. Stop it even if it never started. */
bool workbench_start(workbench *w, error *err);
void workbench_stop(workbench *w);

/* Applies -t to the executor's targets, of which it may leave none. */
void workbench_select_quietly(workbench *w);

/* Loads a case, or a folder's cases, passing over those in a folder whose targets are not here. */
bool workbench_load(workbench *w, const char *name, error *err);

/* Loads the cases that the command line names. */
bool workbench_load_arguments(workbench *w, error *err);

/* --corpus, or else ./corpus if it exists, and for the built-in targets their own. */
bool workbench_load_corpus(workbench *w, error *err);

/* For the commands that take exactly one case. */
const named_case *workbench_only_case(workbench *w, error *err);

/* Judges the variant that --variant names, or else the first that fails. False on error; the
 * witness's verdict tells whether any failed. Free it either way. */
bool workbench_first_failure(workbench *w, const named_case *c, witness *found, error *err);

/* Whether --variant, which this checks, leaves the variant in. */
bool workbench_check_variant(const workbench *w, const target *t, error *err);
bool workbench_wants_variant(const workbench *w, const target *t, int variant);

#endif
