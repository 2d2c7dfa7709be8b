#include "fuzz/report/run_file.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"
#include "fuzz/triage/findings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a value must be. NAME and FILE_NAME are text that has to fit a `phrase` and a `path`. */
typedef struct rule {
  const char *key;
  enum {
    TEXT,
    NAME,
    FILE_NAME,
    VERDICT,
    SURVEY_CELL,
    INTEGER,
    COUNT,
    SECONDS,
    FLAG,
    LIST,
    MAP,
    RECORD
  } kind;
  enum { OPTIONAL, REQUIRED } presence;
  const struct rule *inner; /* for each item; or a record's keys, which end at one that is NULL */
} rule;

#define MAY(name, type)                                                                            \
  { .key = (name), .kind = (type) }
#define MUST(name, type)                                                                           \
  { .key = (name), .kind = (type), .presence = REQUIRED }
#define EACH(type, rules)                                                                          \
  &(const rule) { .kind = (type), .inner = (rules) }
#define STRINGS EACH(TEXT, NULL)

static const rule RUN_KEYS[] = {MAY("folder", TEXT),
                                MUST("engine", TEXT),
                                MUST("seed", INTEGER),
                                MAY("sanitizers", FLAG),
                                MAY("interrupted", FLAG),
                                MAY("seed_drawn", FLAG),
                                MAY("accept_fixed", TEXT),
                                {"shard", LIST, OPTIONAL, EACH(COUNT, NULL)},
                                {0}};

static const rule BOUNDS_KEYS[] = {MAY("max_rank", INTEGER),
                                   MAY("max_extent", INTEGER),
                                   MAY("max_stride", INTEGER),
                                   MAY("max_offset", INTEGER),
                                   MAY("total", INTEGER),
                                   MAY("complete", FLAG),
                                   {0}};

static const rule TARGET_KEYS[] = {
    MUST("name", TEXT),
    MUST("cases", COUNT),
    MUST("skipped", COUNT),
    MUST("unstable", COUNT),
    MUST("seconds", SECONDS),
    MAY("signature", TEXT),
    MAY("file", TEXT),
    MAY("line", INTEGER),
    MAY("empty", COUNT),
    MAY("unconfirmed", COUNT),
    MAY("fixed", COUNT),
    MAY("unjudged_because", TEXT),
    {"skipped_because", MAP, OPTIONAL, EACH(COUNT, NULL)},
    {"unstable_because", MAP, OPTIONAL, EACH(COUNT, NULL)},
    {"judged_by_variant", MAP, OPTIONAL, EACH(COUNT, NULL)},
    {"unjudged_traits", MAP, OPTIONAL, EACH(LIST, STRINGS)},
    {"unreached_ends", LIST, OPTIONAL, STRINGS},
    {"not_checked", LIST, OPTIONAL, STRINGS},
    {"fixed_cases", LIST, OPTIONAL, STRINGS},
    {"variants", LIST, OPTIONAL, STRINGS},
    {"traits", MAP, OPTIONAL, EACH(MAP, EACH(COUNT, NULL))},
    {"survey", MAP, OPTIONAL, EACH(MAP, EACH(MAP, EACH(SURVEY_CELL, NULL)))},
    {"exhaustive", RECORD, OPTIONAL, BOUNDS_KEYS},
    {0}};

static const rule TENSOR_KEYS[] = {MAY("name", NAME),
                                   MAY("dtype", NAME),
                                   MAY("shape", NAME),
                                   MAY("layout", NAME),
                                   MAY("recipe", NAME),
                                   {"traits", LIST, OPTIONAL, STRINGS},
                                   {0}};

static const rule CELL_KEYS[] = {MAY("at", INTEGER), MAY("skip", COUNT), MAY("more", COUNT),
                                 MAY("index", NAME), MAY("mark", NAME),  {0}};

static const rule PICTURE_KEYS[] = {MAY("operand", NAME),
                                    MAY("partial", FLAG),
                                    {"cells", LIST, OPTIONAL, EACH(RECORD, CELL_KEYS)},
                                    {0}};

static const rule ROW_KEYS[] = {
    MAY("index", NAME), MAY("expected", NAME), MAY("actual", NAME), MAY("mark", NAME), {0}};

static const rule VALUES_KEYS[] = {MAY("operand", NAME),
                                   MAY("elements", COUNT),
                                   {"rows", LIST, OPTIONAL, EACH(RECORD, ROW_KEYS)},
                                   {0}};

static const rule DIAGNOSIS_KEYS[] = {MAY("text", TEXT), {0}};

static const rule EXPLANATION_KEYS[] = {MAY("scalars", TEXT),
                                        MAY("fix", TEXT),
                                        MAY("tolerance", TEXT),
                                        MAY("needs_values", TEXT),
                                        MAY("compared_with", TEXT),
                                        MAY("earlier_cases", COUNT),
                                        {"frames", LIST, OPTIONAL, STRINGS},
                                        {"nearest_passing", RECORD, OPTIONAL, TENSOR_KEYS},
                                        {"tensors", LIST, OPTIONAL, EACH(RECORD, TENSOR_KEYS)},
                                        {"pictures", LIST, OPTIONAL, EACH(RECORD, PICTURE_KEYS)},
                                        {"values", LIST, OPTIONAL, EACH(RECORD, VALUES_KEYS)},
                                        {"diagnoses", LIST, OPTIONAL, EACH(RECORD, DIAGNOSIS_KEYS)},
                                        {0}};

static const rule WITNESS_KEYS[] = {MAY("cause", TEXT),
                                    MAY("known", FLAG),
                                    MAY("verdict", VERDICT),
                                    {"traits", LIST, OPTIONAL, STRINGS},
                                    {0}};

static const rule FINDING_KEYS[] = {MUST("target", TEXT),
                                    MUST("variant", TEXT),
                                    MUST("verdict", VERDICT),
                                    MUST("known", FLAG),
                                    MUST("found_after", COUNT),
                                    MUST("case", FILE_NAME),
                                    MAY("id", TEXT),
                                    MAY("cause", TEXT),
                                    MAY("detail", TEXT),
                                    MAY("next", TEXT),
                                    {"operands", LIST, REQUIRED, STRINGS},
                                    {"traits", LIST, REQUIRED, STRINGS},
                                    {"witnesses", LIST, OPTIONAL, EACH(RECORD, WITNESS_KEYS)},
                                    {"explanation", RECORD, OPTIONAL, EXPLANATION_KEYS},
                                    {0}};

static const rule FORMAT_KEYS[] = {MUST("layoutfuzz", INTEGER), {0}};

static const rule CONTENT_KEYS[] = {{"runs", LIST, OPTIONAL, EACH(RECORD, RUN_KEYS)},
                                    {"targets", LIST, REQUIRED, EACH(RECORD, TARGET_KEYS)},
                                    {"findings", LIST, REQUIRED, EACH(RECORD, FINDING_KEYS)},
                                    {0}};

/* The start of a string from the file, fit for a message. */
static phrase excerpt(const char *text) {
  phrase out;
  PRINT_TO(out.text, "%.60s", text);
  char *visible = visible_text(out.text, ONE_LINE);
  PRINT_TO(out.text, "%s", visible);
  free(visible);
  return out;
}

static bool check_text(const char *text, const rule *r, const char *place, error *err) {
  const size_t room = r->kind == NAME        ? sizeof(phrase)
                      : r->kind == FILE_NAME ? sizeof(path)
                                             : SIZE_MAX;
  if (strlen(text) >= room) return FAIL(err, "%s: it is over %zu bytes long", place, room - 1);
  if (r->kind == VERDICT && !is_failure(verdict_named(text)))
    return FAIL(err, "%s: '%s' is no verdict of a finding", place, excerpt(text).text);
  if (r->kind == SURVEY_CELL && survey_severity(text) == NONE)
    return FAIL(err, "%s: expected ok, refused or wrong, not '%s'", place, excerpt(text).text);
  return true;
}

/* What the value should have been, or NULL if its type is right. */
static const char *type_missed(const json_t *json, const rule *r) {
  switch (r->kind) {
  case INTEGER:
  case COUNT: return json_is_integer(json) ? NULL : "an integer";
  case SECONDS: return json_is_number(json) ? NULL : "a number";
  case FLAG: return json_is_boolean(json) ? NULL : "a boolean";
  case LIST: return json_is_array(json) ? NULL : "a list";
  case MAP:
  case RECORD: return json_is_object(json) ? NULL : "an object";
  default: return json_is_string(json) ? NULL : "a string";
  }
}

static bool check_value(json_t *json, const rule *r, const char *place, error *err);

static bool check_keys(const json_t *json, const rule *keys, const char *place, error *err) {
  for (const rule *r = keys; r->key; r++) {
    json_t *value = json_object_get(json, r->key);
    const path inner = path_of("%s%s%s", place, *place ? "." : "", r->key);
    if (r->presence == OPTIONAL && (!value || json_is_null(value))) continue;
    if (!value) return FAIL(err, "%s: this key is missing", inner.text);
    if (!check_value(value, r, inner.text, err)) return false;
  }
  return true;
}

static bool check_value(json_t *json, const rule *r, const char *place, error *err) {
  const char *wanted = type_missed(json, r), *key;
  if (wanted) return FAIL(err, "%s: expected %s, not %s", place, wanted, json_kind(json));
  if (json_is_string(json)) return check_text(json_string_value(json), r, place, err);
  if (r->kind != INTEGER && json_number_value(json) < 0)
    return FAIL(err, "%s: expected 0 or more, not %g", place, json_number_value(json));
  if (r->kind == RECORD) return check_keys(json, r->inner, place, err);
  json_t *item;
  size_t i;
  json_array_foreach(json, i, item) {
    if (!check_value(item, r->inner, path_of("%s[%zu]", place, i).text, err)) return false;
  }
  json_object_foreach(json, key, item) {
    if (!check_value(item, r->inner, path_of("%s.%s", place, excerpt(key).text).text, err))
      return false;
  }
  return true;
}

static bool check_targets_are_listed(const json_t *run, error *err) {
  if (!json_array_size(json_object_get(run, "targets")))
    return FAIL(err, "targets: the list is empty");
  json_t *names = json_object();
  const json_t *item;
  size_t i;
  json_array_foreach(json_object_get(run, "targets"), i, item)
      json_object_set_new(names, text_at(item, "name"), json_true());
  bool listed = true;
  for (i = 0; listed && (item = json_array_get(json_object_get(run, "findings"), i)); i++)
    listed = json_object_get(names, text_at(item, "target")) ||
             FAIL(err, "findings[%zu].target: '%s' is not among the targets", i,
                  excerpt(text_at(item, "target")).text);
  json_decref(names);
  return listed;
}

static bool check_run(const json_t *run, error *err) {
  if (!json_is_object(run)) return FAIL(err, "a run is a JSON object, not %s", json_kind(run));
  if (!check_keys(run, FORMAT_KEYS, "", err)) return false;
  if (integer_at(run, "layoutfuzz") != RUN_FORMAT)
    return FAIL(err, "layoutfuzz: the file has format %lld, and this version reads format %d",
                integer_at(run, "layoutfuzz"), RUN_FORMAT);
  return check_keys(run, RUN_KEYS, "", err) && check_keys(run, CONTENT_KEYS, "", err) &&
         check_targets_are_listed(run, err);
}

static void set_default(json_t *object, const char *key, const char *text) {
  if (!*text_at(object, key)) json_object_set_new(object, key, text_to_json(text));
}

/* Works out, from the keys that every finding has, those that the reports cannot do without. */
static void complete_finding(json_t *json) {
  const phrase operands = joined(json_object_get(json, "operands"), ", ");
  const phrase odd = joined(json_object_get(json, "traits"), " and ");
  set_default(json, "cause",
              odd.text[0] ? path_of("%s %s", operands.text, odd.text).text : "contiguous operands");
  static const char *const identifying[] = {"target", "variant", "verdict", "cause"};
  uint64_t id = 0;
  for (int i = 0; i < COUNT_OF(identifying); i++)
    id = hash_name(hash_add(id, 0), text_at(json, identifying[i]));
  set_default(json, "id", path_of("%016" PRIx64, id).text);
  char *next = NULL;
  size_t size;
  FILE *to = must(open_memstream(&next, &size));
  fputs("layoutfuzz explain ", to);
  put_shell_word(to, text_at(json, "case"));
  fclose(to);
  set_default(json, "next", must(next));
  free(next);
}

static json_t *parse_run(const char *text, size_t size, error *err) {
  json_error_t syntax;
  json_t *run = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax), *item;
  if (!run)
    error_set(err, "line %d, column %d: %s", syntax.line, syntax.column, excerpt(syntax.text).text);
  if (!run || !check_run(run, err)) {
    json_decref(run);
    return NULL;
  }
  size_t i;
  json_array_foreach(json_object_get(run, "findings"), i, item) complete_finding(item);
  return run;
}

static bool check_folder(const char *folder, error *err) {
  struct stat status;
  if (stat(folder, &status) != 0)
    return FAIL(err, "cannot read the folder %s: %s", folder, strerror(errno));
  return S_ISDIR(status.st_mode) ||
         FAIL(err, "%s is no folder; give the one that was the --out of `fuzz`", folder);
}

static path latest_run_file(const char *folder) {
  return path_of("%s%s" RUN_SUMMARY_NAME, folder, text_ends_with(folder, "/") ? "" : "/");
}

string_list list_run_files(const char *folder) {
  string_list names = {0}, others = list_folder(path_of("%s/" OTHER_RUNS_NAME, folder).text);
  const path latest = latest_run_file(folder);
  if (access(latest.text, F_OK) == 0) list_add(&names, latest.text);
  for (int i = 0; i < others.count; i++)
    if (text_ends_with(others.items[i], OTHER_RUN_ENDING)) list_add(&names, others.items[i]);
  list_free(&others);
  return names;
}

json_t *run_read(const char *name, error *err) {
  size_t size;
  char *text = read_file(name, MAX_RUN_FILE_BYTES, &size, err);
  if (!text) return NULL;
  json_t *run = parse_run(text, size, err);
  free(text);
  if (!run) error_prefix(err, "%s", name);
  return run;
}

/* `*moved` is set if a file went meanwhile, as happens when a run in the folder saves or ends. */
static bool read_listed(const char *folder, json_t *runs, bool *moved, error *err) {
  string_list names = list_run_files(folder);
  bool sound = true;
  *moved = false;
  json_array_clear(runs);
  for (int i = 0; sound && i < names.count; i++) {
    json_t *run = run_read(names.items[i], err);
    if (run) json_array_append_new(runs, run);
    sound = run || access(names.items[i], F_OK) != 0;
    *moved |= !run;
  }
  list_free(&names);
  return sound;
}

json_t *runs_read(const char *folder, error *err) {
  enum { MOST_ATTEMPTS = 4 };
  if (!check_folder(folder, err)) return NULL;
  json_t *runs = json_array();
  bool sound = true, moved = true;
  for (int attempt = 0; sound && moved && attempt < MOST_ATTEMPTS; attempt++)
    sound = read_listed(folder, runs, &moved, err);
  if (sound && json_array_size(runs)) return runs;
  if (sound)
    error_set(err,
              "cannot read %s: %s\n`layoutfuzz fuzz` writes it to its --out folder as the run "
              "ends. For shards, name each one's folder",
              latest_run_file(folder).text, strerror(ENOENT));
  json_decref(runs);
  return NULL;
}
