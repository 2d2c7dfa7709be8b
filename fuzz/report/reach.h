/* How many of a harvest's public functions a run has reached, and why not the others. */
#ifndef FUZZ_REPORT_REACH_H
#define FUZZ_REPORT_REACH_H

#include "fuzz/report/report.h"

/* Sets "reached" in the run's "harvest", if it has one. A function is reached if some case of it
 * was judged. Takes those out of "unreached", and adds the others that have targets. */
void note_reach(json_t *run);

/* "412 of 600 public functions reached". Returns the whole text. */
const char *put_reach(text_buffer *to, const json_t *run);

/* A new list of {"reason", "names"}, the commonest reason first. What a reason says in parentheses
 * is about one function, so it stays only if there is just that one. */
json_t *unreached_by_reason(const json_t *run);

#endif
