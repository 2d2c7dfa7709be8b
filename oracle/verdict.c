#include "oracle/verdict.h"

#include <stdarg.h>
#include <stdio.h>

const char *const VERDICT_NAMES[VERDICT_COUNT] = {
    "ok",    "skipped",    "unstable",    "wrong-value", "unwritten", "refused", "input-modified",
    "crash", "stray-read", "stray-write", "hang"};

void outcome_clear(outcome *out) {
  out->verdict = VERDICT_OK;
  out->operand = NONE;
  out->position = 0;
  out->strays.elements = out->other_form = 0;
  out->pass = out->frame_count = 0;
  out->on_copy = out->target_bug = out->cut_short = out->fatal = false;
  out->function[0] = out->detail[0] = '\0';
}

bool outcome_raise(outcome *out, verdict v, int shows_in, int64_t position, const char *format,
                   ...) {
  if (v <= out->verdict) return false;
  out->verdict = v;
  out->operand = shows_in;
  out->position = position;
  out->frame_count = 0;
  out->function[0] = '\0';
  va_list args;
  va_start(args, format);
  vsnprintf(out->detail, sizeof out->detail, format, args);
  va_end(args);
  return true;
}
