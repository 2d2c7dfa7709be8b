/* Which runs are parts of one split run, and which parts are absent. */
#ifndef FUZZ_REPORT_SHARDS_H
#define FUZZ_REPORT_SHARDS_H

#include "support/json.h"

enum { MOST_SHARDS = 1000000 };

/* Whether two runs are different shards of one split. */
bool are_sibling_shards(const json_t *a, const json_t *b);

/* Gives a merged report "missing_shards", and marks exhaustive searches as incomplete if
 * there are any. */
void note_missing_shards(json_t *report);

json_int_t count_missing_shards(const json_t *report);

/* Adds "Shards 1, 3 of 4 are missing (seed 7)." for each split that lacks some, and returns the
 * whole text. */
const char *put_missing_shards(text_buffer *to, const json_t *report);

#endif
