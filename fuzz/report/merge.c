/* Merges several runs (shards, engines, seeds) into one. Targets are matched by name and findings
 * by id. Where two match, each key is combined by its own function, and a key that only one of them
 * has is kept. */
#include "fuzz/report/groups.h"
#include "fuzz/report/reach.h"
#include "fuzz/report/report.h"
#include "fuzz/report/run_file.h"
#include "fuzz/report/severity.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/warnings.h"

#include <sys/stat.h>

/* Returns a new reference to the combination of two values. It may change `kept` to make it. */
typedef json_t *(*combiner)(json_t *kept, json_t *added);

/* If `combine` is NULL, a value that is already there stays. */
static void combine_at(json_t *into, const char *key, json_t *added, combiner combine) {
  json_t *kept = json_object_get(into, key);
  if (!added || json_is_null(added)) return;
  if (!kept || json_is_null(kept))
    json_object_set(into, key, added);
  else if (combine)
    json_object_set_new(into, key, combine(kept, added));
}

static json_t *combine_members(json_t *kept, json_t *added, combiner combine) {
  EACH_MEMBER(key, value, added) combine_at(kept, key, value, combine);
  return json_incref(kept);
}

static void combine_key(json_t *kept, const json_t *added, const char *key, combiner combine) {
  combine_at(kept, key, json_object_get(added, key), combine);
}

/* Adds two counts, or two tables of counts cell by cell. */
static json_t *sum(json_t *kept, json_t *added) {
  if (json_is_object(kept)) return combine_members(kept, added, sum);
  return json_integer(saturated_sum(json_integer_value(kept), json_integer_value(added)));
}

static json_t *real_sum(json_t *kept, json_t *added) {
  return json_real(json_number_value(kept) + json_number_value(added));
}

static json_t *larger(json_t *kept, json_t *added) {
  return json_incref(json_integer_value(added) > json_integer_value(kept) ? added : kept);
}

/* Takes the worse of two cells of a survey, or does so for each cell of two tables. */
static json_t *worse(json_t *kept, json_t *added) {
  if (json_is_object(kept)) return combine_members(kept, added, worse);
  const int ours = name_index(json_string_value(kept), SURVEY_WORDS, COUNT_OF(SURVEY_WORDS));
  const int theirs = name_index(json_string_value(added), SURVEY_WORDS, COUNT_OF(SURVEY_WORDS));
  return json_incref(theirs > ours ? added : kept);
}

static json_t *united_names(json_t *kept, json_t *added) {
  EACH_ITEM(name, added) if (!lists(kept, json_string_value(name))) json_array_append(kept, name);
  return json_incref(kept);
}

static json_t *common_names(json_t *kept, json_t *added) {
  for (size_t i = json_array_size(kept); i-- > 0;)
    if (!lists(added, json_string_value(json_array_get(kept, i)))) json_array_remove(kept, i);
  return json_incref(kept);
}

/* For two objects of lists of names: keeps, at each key, the names that both have. */
static json_t *common_rows(json_t *kept, json_t *added) {
  json_t *common = json_object();
  EACH_MEMBER(key, row, kept) {
    json_auto_t *names = common_names(row, json_object_get(added, key));
    if (json_array_size(names)) json_object_set(common, key, names);
  }
  return common;
}

/* Runs with the same bounds are taken for shards. Others cannot be added up, so the first stays. */
static json_t *joined_bounds(json_t *kept, json_t *added) {
  static const char *const limits[] = {"max_rank", "max_extent", "max_stride", "max_offset"};
  for (int i = 0; i < COUNT_OF(limits); i++)
    if (integer_at(kept, limits[i]) != integer_at(added, limits[i])) return json_incref(kept);
  const json_int_t ours = integer_at(kept, "total"), theirs = integer_at(added, "total");
  json_object_set_new(kept, "total",
                      json_integer(ours < 0 || theirs < 0 ? -1 : saturated_sum(ours, theirs)));
  json_object_set_new(kept, "complete",
                      json_boolean(flag_at(kept, "complete") && flag_at(added, "complete")));
  return json_incref(kept);
}

/* Each run has explored by itself, so a variation that two of them tried counts twice. */
static json_t *joined_variations(json_t *kept, json_t *added) {
  json_array_extend(json_object_get(kept, "tried"), json_object_get(added, "tried"));
  combine_key(kept, added, "dropped_because", sum);
  combine_key(kept, added, "untried", sum);
  if (flag_at(added, "out_of_time")) json_object_set_new(kept, "out_of_time", json_true());
  return json_incref(kept);
}

/* A run that did not count by variant is taken to have judged its cases on each. */
static void assume_judged_by_variant(json_t *entry, const json_t *other) {
  const json_t *theirs = json_object_get(other, "judged_by_variant");
  if (json_is_object(json_object_get(entry, "judged_by_variant")) || !json_is_object(theirs))
    return;
  json_t *ours = json_object();
  EACH_MEMBER(variant, unused, theirs) {
    json_object_set_new(ours, variant, json_integer(judged_cases(entry)));
  }
  json_object_set_new(entry, "judged_by_variant", ours);
}

/* A run without "unjudged_traits" still tells, in "traits", which ones it judged. */
static void drop_judged_traits(const json_t *entry) {
  EACH_MEMBER(name, names, json_object_get(entry, "unjudged_traits")) {
    const json_t *judged = json_object_get(json_object_get(entry, "traits"), name);
    for (size_t i = json_array_size(names); i-- > 0;)
      if (integer_at(judged, json_string_value(json_array_get(names, i))))
        json_array_remove(names, i);
  }
}

static json_t *joined_targets(json_t *kept, json_t *added) {
  static const char *const counts[] = {
      "cases",       "skipped",         "unstable",         "empty",
      "unconfirmed", "skipped_because", "unstable_because", "judged_by_variant"};
  assume_judged_by_variant(kept, added);
  assume_judged_by_variant(added, kept);
  for (int i = 0; i < COUNT_OF(counts); i++) combine_key(kept, added, counts[i], sum);
  combine_key(kept, added, "unjudged_traits", common_rows);
  combine_key(kept, added, "unreached_ends", common_names);
  combine_key(kept, added, "not_checked", united_names);
  combine_key(kept, added, "seconds", real_sum);
  combine_key(kept, added, "traits", sum);
  combine_key(kept, added, "survey", worse);
  combine_key(kept, added, "variants", united_names);
  combine_key(kept, added, "fixed_cases", united_names);
  combine_key(kept, added, "exhaustive", joined_bounds);
  combine_key(kept, added, "variations", joined_variations);
  combine_key(kept, added, "fixed", larger); /* each run replays the same corpus */
  EACH_MEMBER(key, value, added) combine_at(kept, key, value, NULL);
  json_object_del(kept, "digest"); /* it stands for the cases of one run */
  if (judged_cases(kept)) json_object_del(kept, "unjudged_because");
  drop_judged_traits(kept);
  return json_incref(kept);
}

static json_t *new_over_known(json_t *kept, json_t *added) {
  return json_incref(new_before_known(added, kept) ? added : kept);
}

/* Adds a list's items to `index`, each under its value at `key`, and combines those that match. */
static void index_items(json_t *index, const json_t *list, const char *key, combiner combine) {
  EACH_ITEM(item, list) combine_at(index, text_at(item, key), item, combine);
}

static json_t *united_witnesses(json_t *kept, json_t *added) {
  json_auto_t *by_cause = json_object();
  index_items(by_cause, kept, "cause", new_over_known);
  index_items(by_cause, added, "cause", new_over_known);
  json_auto_t *all = values_of(by_cause);
  return sorted(all, new_before_known);
}

/* For "found_after", which is 0 if only the corpus showed the finding. */
static json_t *sooner(json_t *kept, json_t *added) {
  const json_int_t ours = json_integer_value(kept), theirs = json_integer_value(added);
  return json_incref(theirs && (!ours || theirs < ours) ? added : kept);
}

static json_t *joined_findings(json_t *kept, json_t *added) {
  const bool has_fewer_traits = length_at(added, "traits") < length_at(kept, "traits");
  const bool prefers_added =
      new_before_known(added, kept) || (!new_before_known(kept, added) && has_fewer_traits);
  json_t *shown = prefers_added ? added : kept;
  const json_t *other = shown == kept ? added : kept;
  combine_key(shown, other, "witnesses", united_witnesses);
  combine_key(shown, other, "found_after", sooner);
  return json_incref(shown);
}

static json_t *united_members(json_t *kept, json_t *added) {
  return combine_members(kept, added, NULL);
}

/* Shards have the same modules. Other harvests have other functions, so their counts add up. */
static json_t *joined_harvests(json_t *kept, json_t *added) {
  bool is_same = true;
  EACH_AT(name, added, "modules") {
    is_same &= lists(json_object_get(kept, "modules"), json_string_value(name));
  }
  combine_key(kept, added, "public", is_same ? larger : sum);
  combine_key(kept, added, "modules", united_names);
  combine_key(kept, added, "unreached", united_members);
  return json_incref(kept);
}

static void list_run(json_t *runs, const json_t *run, const char *folder) {
  static const char *const keys[] = {"engine", "seed",       "sanitizers",   "interrupted",
                                     "shard",  "seed_drawn", "accept_fixed", "no_variations"};
  if (length_at(run, "runs")) { /* it is the output of `report --json` */
    json_array_extend(runs, json_object_get(run, "runs"));
    return;
  }
  json_t *item = json_pack("{so}", "folder", text_to_json(folder));
  for (int i = 0; i < COUNT_OF(keys); i++) combine_key(item, run, keys[i], NULL);
  json_array_append_new(runs, item);
}

static bool was_named_before(const string_list *folders, int index) {
  struct stat ours, theirs;
  if (stat(folders->items[index], &ours) != 0) return false;
  for (int i = 0; i < index; i++)
    if (stat(folders->items[i], &theirs) == 0 && ours.st_dev == theirs.st_dev &&
        ours.st_ino == theirs.st_ino)
      return true;
  return false;
}

json_t *merge_runs(const string_list *folders, error *err) {
  json_auto_t *runs = json_array();
  json_auto_t *by_name = json_object();
  json_auto_t *by_id = json_object();
  json_auto_t *others = json_object();
  bool interrupted = false;
  for (int i = 0; i < folders->count; i++) {
    if (was_named_before(folders, i)) continue;
    json_auto_t *in_folder = runs_read(folders->items[i], err);
    if (!in_folder) return NULL;
    EACH_ITEM(run, in_folder) {
      /* A killed run may have left its summary in several parts. */
      if (!flag_at(run, "continued")) list_run(runs, run, folders->items[i]);
      interrupted |= flag_at(run, "interrupted");
      combine_key(others, run, "harvest", joined_harvests);
      index_items(by_name, json_object_get(run, "targets"), "name", joined_targets);
      index_items(by_id, json_object_get(run, "findings"), "id", joined_findings);
    }
  }
  const json_t *first_run = json_array_get(runs, 0);
  json_t *merged = json_pack("{sisssIsbsOsoso}", "layoutfuzz", RUN_FORMAT, "engine",
                             text_at(first_run, "engine"), "seed", integer_at(first_run, "seed"),
                             "interrupted", interrupted, "runs", runs, "targets",
                             values_of(by_name), "findings", values_of(by_id));
  json_object_update(merged, others);
  note_reach(merged);
  complete_groups(merged);
  note_missing_shards(merged);
  note_warnings(merged);
  rank_findings(merged);
  return merged;
}
