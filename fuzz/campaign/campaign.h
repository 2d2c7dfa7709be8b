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
} campaign;

typedef int (*campaign_command)(campaign *w, error *err);

/* Builds and loads the targets, runs the command, and cleans up. Gives the exit status. */
int with_campaign(const options *o, build_kind wanted, campaign_command run, error *err);

/* Its halves, for a command that prepares the program itself. Stop it even if it never started. */
bool campaign_start(campaign *w, error *err);
void campaign_stop(campaign *w);

/* Applies -t to the executor's targets, of which it may leave none. */
void campaign_select_quietly(campaign *w);

/* Loads a case, or a folder's cases, passing over those in a folder whose targets are not here. */
bool campaign_load(campaign *w, const char *name, error *err);

/* Loads the cases that the command line names. */
bool campaign_load_arguments(campaign *w, error *err);

/* --corpus, or else ./corpus if it exists, and for the built-in targets their own. */
bool campaign_load_corpus(campaign *w, error *err);

/* For the commands that take exactly one case. */
const named_case *campaign_only_case(campaign *w, error *err);

/* Judges the variant that --variant names, or else the first that fails. False on error; the
 * witness's verdict tells whether any failed. Free it either way. */
bool campaign_first_failure(campaign *w, const named_case *c, witness *found, error *err);

/* Whether --variant, which this checks, leaves the variant in. */
bool campaign_check_variant(const campaign *w, const target *t, error *err);
bool campaign_wants_variant(const campaign *w, const target *t, int variant);

#endif
