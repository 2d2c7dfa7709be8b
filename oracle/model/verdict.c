#include "oracle/model/verdict.h"

#include "oracle/tensor/poison.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const VERDICT_NAMES[VERDICT_COUNT] = {
    "ok",    "skipped",    "unstable",    "wrong-value", "unwritten", "refused", "input-modified",
    "crash", "stray-read", "stray-write", "hang"};

/* Runs for every call, so it leaves the large members at the end alone. */
void outcome_clear(outcome *out) {
  memset(out, 0, offsetof(outcome, frames));
  out->operand = NONE;
  out->sanitized = can_poison();
  out->function[0] = out->source_function[0] = out->thread[0] = out->detail[0] = '\0';
}

void blame_target(outcome *out, const char *part) {
  if (!is_failure(out->verdict) || out->target_bug) return;
  const outcome was = *out;
  PRINT_TO(out->detail, "%s failed (%s): %s", part, VERDICT_NAMES[was.verdict], was.detail);
  out->target_bug = true;
}

void excuse_bold_failure(outcome *out, const char *part) {
  if (!is_failure(out->verdict) || out->target_bug) return;
  const outcome was = *out;
  outcome_clear(out);
  outcome_raise(out, VERDICT_SKIPPED, NONE, 0,
                "on values beyond the default range, %s fails with plain layouts too (%s)", part,
                VERDICT_NAMES[was.verdict]);
  out->cut_short = was.cut_short;
  out->excused = was.verdict;
}

void outcome_make_unstable(outcome *out, const char *reason) {
  outcome_clear(out);
  outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", reason);
}

bool outcome_raise(outcome *out, verdict v, int shows_in, int64_t position, const char *format,
                   ...) {
  if (v <= out->verdict) return false;
  out->verdict = v;
  out->operand = shows_in;
  out->position = position;
  out->frame_count = 0;
  out->function[0] = out->source_function[0] = '\0';
  va_list args;
  va_start(args, format);
  vsnprintf(out->detail, sizeof out->detail, format, args);
  va_end(args);
  return true;
}
