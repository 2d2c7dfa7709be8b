/* A whole run, as library calls. Open a campaign on some SOURCEs, have it fuzz, replay, survey or
 * accept, and close it. Results come back as JSON, with the keys that docs/commands.md lists. The
 * command line and Python's check() both call this. */
#ifndef FUZZ_CAMPAIGN_CAMPAIGN_H
#define FUZZ_CAMPAIGN_CAMPAIGN_H

#include "fuzz/campaign/settings.h"
#include "fuzz/corpus/case_list.h"
#include "fuzz/corpus/coverage_meter.h"
#include "fuzz/triage/witness.h"
#include "fuzz/worker/protocol.h"

/* It decides the build, and which parts of a collection are loaded. */
typedef enum { TO_LIST, TO_FUZZ, TO_RUN_CASES, TO_MEASURE } campaign_purpose;

typedef struct {
  const settings *settings;
  campaign_purpose purpose;
  program program;
  coverage_meter meter; /* open if the program has measured modules */
  greeting greeting;    /* what the worker said as it loaded */
  executor executor;
  executor collection; /* if the SOURCE is one; `executor` then has some of its parts, or none */
  string_list parts;   /* those that are wanted */
  selection chosen;
  case_list cases;
} campaign;

/* Builds and loads the targets. Close it even if this fails, and do not move it meanwhile. */
bool campaign_open(campaign *job, const settings *given, campaign_purpose purpose, error *err);
void campaign_close(campaign *job);

/* The four kinds of run. Each is in the file of its name. */

/* For a campaign that was opened TO_FUZZ. `*summary` is for the caller to release, and NULL if no
 * target gave a result. It has the results of earlier targets even if a later one was in error. */
bool campaign_fuzz(campaign *job, json_t **summary, error *err);

/* Replays the settings' paths, or else the corpus. `on_result` may be NULL, or sees each case's
 * result as it comes. Gives them all, or NULL on error. */
json_t *campaign_replay(campaign *job, void (*on_result)(const named_case *c, const json_t *result),
                        error *err);

/* Adds an entry to `surveys` for each of the target's variants. */
bool campaign_survey(campaign *job, target *t, json_t *surveys, error *err);

/* Adds to `accepted` an entry for each case that it stores, and to `stale` the names of earlier
 * runs' witnesses that no longer fail. */
bool campaign_accept(campaign *job, json_t *accepted, json_t *stale, error *err);

/* Steps that those runs and the other commands share. */

/* Applies the globs to the targets of a started executor. See selection_make(). */
bool campaign_choose_targets(campaign *job, error *err);

/* Loads a case, or a folder's cases. */
bool campaign_load(campaign *job, const char *name, error *err);

/* Loads the settings' paths, which must give a case. */
bool campaign_load_arguments(campaign *job, error *err);

/* The settings' corpus, or else ./corpus if it exists, and for the built-in targets their own. */
bool campaign_load_corpus(campaign *job, error *err);

/* Loads the paths, which must give exactly one case, and checks the settings' variant. */
const named_case *campaign_only_case(campaign *job, error *err);

bool campaign_wants_variant(const campaign *job, const target *t, int variant);

/* Judges the settings' variant, or else the first that fails. False on error; the witness's verdict
 * tells whether any failed. Free it either way. */
bool campaign_first_failure(campaign *job, const named_case *c, witness *found, error *err);

#endif
