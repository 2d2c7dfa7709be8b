/* Finds the shards that a set of runs lacks. */
#include "fuzz/report/shards.h"

#include "fuzz/report/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 1000, MOST_NAMED = 16 };

static json_int_t shard_index(const json_t *run) {
  return json_integer_value(json_array_get(json_object_get(run, "shard"), 0));
}

/* 0 for a run that is no shard. */
static json_int_t shard_count(const json_t *run) {
  const json_int_t count = json_integer_value(json_array_get(json_object_get(run, "shard"), 1));
  return shard_index(run) < count && count <= MOST_SHARDS ? count : 0;
}

/* The seed that the shards of one split share. NONE if they share none, because each drew its own
 * or the engine uses no seed. */
static json_int_t split_seed(const json_t *run) {
  const bool matters =
      !flag_at(run, "seed_drawn") && strcmp(text_at(run, "engine"), "exhaustive") != 0;
  return matters ? integer_at(run, "seed") : NONE;
}

static bool same_split(const json_t *a, const json_t *b) {
  return shard_count(a) && shard_count(a) == shard_count(b) && split_seed(a) == split_seed(b) &&
         strcmp(text_at(a, "engine"), text_at(b, "engine")) == 0;
}

bool are_sibling_shards(const json_t *a, const json_t *b) {
  return same_split(a, b) && shard_index(a) != shard_index(b);
}

/* Adds an item to `splits` if this is the first run of its split, and the split lacks shards. */
static void note_split(const json_t *runs, size_t position, json_t *splits) {
  const json_t *own = json_array_get(runs, position);
  const json_int_t count = shard_count(own);
  if (!count) return;
  for (size_t i = 0; i < position; i++)
    if (same_split(own, json_array_get(runs, i))) return;
  AUTO_FREE bool *present = must(calloc((size_t)count, sizeof *present));
  EACH_ITEM(other, runs) if (same_split(own, other)) present[shard_index(other)] = true;
  json_auto_t *listed = json_array();
  json_int_t absent = 0;
  for (json_int_t i = 0; i < count; i++)
    if (!present[i] && absent++ < MOST_LISTED) json_array_append_new(listed, json_integer(i));
  if (absent)
    json_array_append_new(splits, json_pack("{sssIsIsIsO}", "engine", text_at(own, "engine"),
                                            "seed", integer_at(own, "seed"), "of", count, "count",
                                            absent, "shards", listed));
}

void note_missing_shards(json_t *report) {
  const json_t *runs = json_object_get(report, "runs");
  json_t *splits = json_array();
  for (size_t i = 0; i < json_array_size(runs); i++) note_split(runs, i, splits);
  json_object_set_new(report, "missing_shards", splits);
  const json_int_t missing = count_missing_shards(report);
  EACH_AT(entry, report, "targets") {
    json_object_del(entry, "missing_shards");
    if (!missing) continue;
    json_object_set_new(entry, "missing_shards", json_integer(missing));
    json_object_set_new(json_object_get(entry, "exhaustive"), "complete", json_false());
  }
}

json_int_t count_missing_shards(const json_t *report) {
  json_int_t count = 0;
  EACH_AT(split, report, "missing_shards") count += integer_at(split, "count");
  return count;
}

const char *put_missing_shards(text_buffer *to, const json_t *report) {
  EACH_AT(split, report, "missing_shards") {
    const json_int_t count = integer_at(split, "count");
    text_add(to, "%sShard%s", split_index ? " " : "", plural(count));
    EACH_AT(number, split, "shards") {
      if (number_index < MOST_NAMED)
        text_add(to, "%s %lld", number_index ? "," : "", json_integer_value(number));
    }
    if (count > MOST_NAMED) text_add(to, " and %lld more", count - MOST_NAMED);
    text_add(to, " of %lld %s missing (seed %lld).", integer_at(split, "of"),
             count > 1 ? "are" : "is", integer_at(split, "seed"));
  }
  return text_of(to);
}
