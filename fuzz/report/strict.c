#include "fuzz/report/strict.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"
#include "fuzz/report/shards.h"

#include <string.h>

enum { MOST_LISTED = 5, ROOM_FOR_COUNT = 40 };

/* The message lists whole warnings as far as an error has room, and counts the rest. */
static bool no_target_has_warnings(const json_t *run, error *err) {
  const json_int_t warned = count_warned_targets(run);
  if (!warned) return true;
  error_set(err, "--strict: warnings for %lld target%s", warned, plural(warned));
  size_t listed = 0, left = 0;
  EACH_AT(entry, run, "targets") EACH_AT(warning, entry, "warnings") {
    TEXT_BUFFER(line);
    put_escaped(&line, AS_LINE, "\n  %s: %s", text_at(entry, "name"), json_string_value(warning));
    const bool fits = strlen(err->text) + line.length + ROOM_FOR_COUNT < sizeof err->text;
    if (fits && listed++ < MOST_LISTED)
      APPEND(err->text, "%s", line.chars);
    else
      left++;
  }
  if (left) APPEND(err->text, "\n  and %zu more", left);
  return false;
}

/* An operator that ended in an error, or a lost shard, leaves no target to carry a warning. */
static bool no_part_is_missing(const json_t *run, error *err) {
  const json_int_t failed = count_failed_operators(run);
  if (failed)
    return FAIL(err, "--strict: %lld operator%s could not be run", failed, plural(failed));
  TEXT_BUFFER(missing);
  return !count_missing_shards(run) || FAIL(err, "--strict: %s", put_missing_shards(&missing, run));
}

int strict_status(const json_t *run, error *err) {
  if (count_findings(run, NULL, false)) return EXIT_FINDING;
  return no_target_has_warnings(run, err) && no_part_is_missing(run, err) ? EXIT_NOTHING_NEW
                                                                          : EXIT_BAD_INPUT;
}
