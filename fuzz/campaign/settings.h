/* What a campaign is asked to do. docs/commands.md describes the options of the same names. */
#ifndef FUZZ_CAMPAIGN_SETTINGS_H
#define FUZZ_CAMPAIGN_SETTINGS_H

#include "fuzz/source/program.h"

#include <math.h>
#include <signal.h>

/* A string is NULL, and a number negative, if it has no default and was not given. */
typedef struct {
  source_request source;
  string_list globs;      /* that choose targets */
  string_list exclusions; /* globs for the parts of a collection to leave out */
  string_list paths;      /* of cases, or of folders of them */
  string_list refusals;   /* patterns for the messages of aborts that decline a case */
  const char *engine, *shard, *out, *corpus, *variant, *note;
  bool no_corpus, no_opening, no_batches, no_variations, no_sanitizers, values, fixed;
  bool may_split; /* into shards, and draw a seed if none is given; else the seed is 0 */
  double seconds, timeout;
  int64_t cases, seed, jobs, max_rank, max_extent, max_stride, max_offset;

  /* No option sets these. */
  bool cases_are_own;           /* `cases` are an example's, and its variations get theirs on top */
  double triage_seconds;        /* for one failure, and half as many for its explanation */
  double seconds_after_finding; /* for which a run goes on after its first new one */
  double ends_at;               /* by seconds_now(), for the whole run with its triage */

  const char *program_name;          /* that starts the commands which a result suggests */
  FILE *log;                         /* for progress and remarks, or NULL */
  volatile sig_atomic_t interrupted; /* set at any time, it ends the run early and in order */
} settings;

enum { DEFAULT_SECONDS = 30, DEFAULT_TIMEOUT = 10, DEFAULT_TRIAGE_SECONDS = 30 };

static inline settings default_settings(const char *program_name, FILE *log) {
  return (settings){.source.build = BUILD_ANY,
                    .out = "layoutfuzz-out",
                    .seconds = -1,
                    .timeout = DEFAULT_TIMEOUT,
                    .cases = -1,
                    .seed = -1,
                    .jobs = 1,
                    .max_rank = -1,
                    .max_extent = -1,
                    .max_stride = -1,
                    .max_offset = -1,
                    .triage_seconds = DEFAULT_TRIAGE_SECONDS,
                    .seconds_after_finding = INFINITY,
                    .ends_at = INFINITY,
                    .program_name = program_name,
                    .log = log};
}

static inline const char *corpus_folder(const settings *given) {
  return given->corpus ? given->corpus : "corpus";
}

#endif
