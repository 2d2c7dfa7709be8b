#include "oracle/verdict.h"

#include "oracle/filler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

static bool is_index(int index, int count) { return index >= 0 && index < count; }

void outcome_distrust(outcome *out, int module_count) {
  bool sound = is_index((int)out->verdict, VERDICT_COUNT) && is_index(out->pass, PASS_COUNT) &&
               (out->operand == NONE || is_index(out->operand, MAX_TENSORS)) &&
               is_index(out->frame_count, MAX_FRAMES + 1) &&
               memchr(out->detail, 0, sizeof out->detail) &&
               memchr(out->function, 0, sizeof out->function);
  for (int i = 0; sound && i < out->frame_count; i++)
    sound = is_index(out->frames[i].module, module_count);
  if (sound) return;
  outcome_clear(out);
  out->fatal = outcome_raise(out, VERDICT_CRASH, NONE, 0, "wild writes over the stack or the heap");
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
