#include "fuzz/report/strict.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/warnings.h"

#include <stdlib.h>

enum { MOST_LISTED = 5 };

static void append_warning(error *err, const char *name, const char *warning) {
  char *visible = visible_text(path_of("%.200s: %.500s", name, warning).text, ONE_LINE);
  APPEND(err->text, "\n  %s", visible);
  free(visible);
}

static bool no_target_has_warnings(const json_t *run, error *err) {
  const json_int_t warned = count_warned_targets(run);
  if (!warned) return true;
  error_set(err, "--strict: warnings for %lld target%s", warned, plural(warned));
  const json_t *entry, *warning;
  size_t i, n, count = 0;
  json_array_foreach(json_object_get(run, "targets"), i, entry) {
    json_array_foreach(warnings_of(entry), n, warning) {
      if (count++ < MOST_LISTED)
        append_warning(err, text_at(entry, "name"), json_string_value(warning));
    }
  }
  if (count > MOST_LISTED) APPEND(err->text, "\n  and %zu more", count - MOST_LISTED);
  return false;
}

/* An operator that ended in an error, or a lost shard, leaves no target to carry a warning. */
static bool no_part_is_missing(const json_t *run, error *err) {
  const json_int_t failed = count_failed_operators(run);
  if (failed)
    return FAIL(err, "--strict: %lld operator%s could not be run", failed, plural(failed));
  return !count_missing_shards(run) || FAIL(err, "--strict: %s", missing_shards_text(run).text);
}

int strict_status(const json_t *run, error *err) {
  if (count_findings(run, NULL, false)) return EXIT_FINDING;
  return no_target_has_warnings(run, err) && no_part_is_missing(run, err) ? EXIT_NOTHING_NEW
                                                                          : EXIT_BAD_INPUT;
}
