/* Collects one target's witnesses, marks those that the corpus expects as known, and writes each to
 * a file as soon as it is found. */
#ifndef FUZZ_TRIAGE_FINDINGS_H
#define FUZZ_TRIAGE_FINDINGS_H

#include "fuzz/triage/find_misreadings.h"

typedef struct {
  witness witness;
  char *case_path;
  bool known;
  unsigned misreadings; /* a bit for each that gives its wrong result */
  bool superseded;      /* another of its key needs only some of its traits, or is simpler */
  uint64_t found_after; /* cases; 0 for one that only the corpus gave */
} finding_entry;

enum { MAX_CAUSES = 1024 };

#define RUN_SUMMARY_NAME "report.json" /* in the output folder */

typedef struct {
  executor *executor;
  const target *target; /* being fuzzed. Its variations that have its operands may take its place */
  const char *out_folder; /* NULL to write nothing */
  finding_entry *entries;
  int entry_count;
  cause *expected; /* by the corpus */
  int expected_count;
  cause seen[MAX_CAUSES]; /* while fuzzing, both before and after shrinking */
  int seen_count;
  int unconfirmed;        /* failures that no fresh process showed again */
  uint64_t earlier_cases; /* that ran on other variations */
  const target *vetted;  /* the last variation that has proved to be within the kernel's contract */
  outcome outside;       /* how the present one failed on plain layouts, if it is not */
  double triage_seconds; /* for one failure; 0 for no limit */
  double triage_ends;    /* for all of them, by seconds_now() */
  bool suspects_hang;    /* a call that did not return could not be given the whole timeout */
  int fixed;             /* expected failures that now pass */
} findings;

findings *findings_new(executor *ex, const target *t, const char *out_folder);
void findings_free(findings *f);

/* Runs a corpus case. What it expects becomes known, and what it does not is a new finding. */
bool findings_learn(findings *f, const case_file *file, const char *name, error *err);

typedef struct {
  test_case c;
  int variant;
  outcome outcome;
  const test_case *history; /* what the process ran before, oldest first */
  int history_count;
  uint64_t after_cases;
} sighting;

typedef enum {
  SIGHTING_FIRST,
  SIGHTING_REPEAT,
  SIGHTING_UNCONFIRMED,
  SIGHTING_OUTSIDE, /* see is_outside_contract() */
  SIGHTING_ERROR
} sighting_kind;

/* Confirms, shrinks and records a failure. `*tainted` is set if the process that saw it may hold
 * state that would make its later verdicts wrong. */
sighting_kind findings_investigate(findings *f, const sighting *s, bool *tainted, error *err);

enum { MOST_WITNESSES = 64 };

/* A finding's witnesses, the one to show first: new before known, then the simplest. */
typedef struct {
  const finding_entry *witnesses[MOST_WITNESSES];
  int count;
  int label; /* the misreading that sets it apart from other findings of its key */
  uint64_t found_after;
} finding;

/* New findings first. The caller frees the list. */
finding *findings_group(const findings *f, int *count);

/* The causes found in targets that call one operator on different samples. A fault shows in most of
 * them, and is reported for the first. Operands are matched by name. */
typedef struct {
  int count;
  struct related_cause {
    const signature *sig;
    cause cause;
    bool known;
  } * items;
} related_causes;

/* Before a target's run: marks these causes as seen, so that their failures are passed over. */
void related_causes_apply(const related_causes *related, findings *f);

/* After the run: drops the findings that an earlier target has reported, and adds its causes. */
void related_causes_record(related_causes *related, findings *f);

#endif
