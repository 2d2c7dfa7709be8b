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

/* A seed tells splits apart only if it was chosen for all shards, and decides their cases. */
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

/* Adds an entry if the split of this run lacks shards, and this is its first run. */
static void note_split(const json_t *runs, size_t position, json_t *splits) {
  const json_t *own = json_array_get(runs, position), *other;
  const json_int_t count = shard_count(own);
  if (!count) return;
  for (size_t i = 0; i < position; i++)
    if (same_split(own, json_array_get(runs, i))) return;
  bool *present = must(calloc((size_t)count, sizeof *present));
  for (size_t i = position; (other = json_array_get(runs, i)); i++)
    if (same_split(own, other)) present[shard_index(other)] = true;
  json_t *listed = json_array();
  json_int_t absent = 0;
  for (json_int_t i = 0; i < count; i++)
    if (!present[i] && absent++ < MOST_LISTED) json_array_append_new(listed, json_integer(i));
  if (absent)
    json_array_append_new(splits, json_pack("{sssIsIsIsO}", "engine", text_at(own, "engine"),
                                            "seed", integer_at(own, "seed"), "of", count, "count",
                                            absent, "shards", listed));
  json_decref(listed);
  free(present);
}

void note_missing_shards(json_t *report) {
  const json_t *runs = json_object_get(report, "runs");
  json_t *splits = json_array(), *entry;
  size_t i;
  for (i = 0; i < json_array_size(runs); i++) note_split(runs, i, splits);
  json_object_set_new(report, "missing_shards", splits);
  const json_int_t missing = count_missing_shards(report);
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    json_object_del(entry, "missing_shards");
    if (!missing) continue;
    json_object_set_new(entry, "missing_shards", json_integer(missing));
    json_object_set_new(json_object_get(entry, "exhaustive"), "complete", json_false());
  }
}

json_int_t count_missing_shards(const json_t *report) {
  const json_t *split;
  size_t i;
  json_int_t count = 0;
  json_array_foreach(json_object_get(report, "missing_shards"), i, split) {
    count += integer_at(split, "count");
  }
  return count;
}

path missing_shards_text(const json_t *report) {
  path out = {""};
  const json_t *split, *index;
  size_t i;
  json_array_foreach(json_object_get(report, "missing_shards"), i, split) {
    const json_int_t count = integer_at(split, "count");
    APPEND(out.text, "%sShard%s", i ? " " : "", count > 1 ? "s" : "");
    const json_t *listed = json_object_get(split, "shards");
    for (size_t n = 0; n < MOST_NAMED && (index = json_array_get(listed, n)); n++)
      APPEND(out.text, "%s %lld", n ? "," : "", json_integer_value(index));
    if (count > MOST_NAMED) APPEND(out.text, " and %lld more", count - MOST_NAMED);
    APPEND(out.text, " of %lld %s missing (seed %lld).", integer_at(split, "of"),
           count > 1 ? "are" : "is", integer_at(split, "seed"));
  }
  return out;
}
