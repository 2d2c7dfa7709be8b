/* Reads a summary and checks it, so that the reports can trust every value in it.
 * assets/run_types.json gives the types, each of which is one of these:
 *
 *   "name"         a type of that file, or one that check_basic() knows
 *   [TYPE]         a list of that type
 *   {"*": TYPE}    an object with any keys, whose values have that type
 *   {"key": TYPE}  an object with these keys among others. A key may be absent or null, unless its
 *                  name ends in "!". */
#include "fuzz/report/run_file.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

extern const char ASSET_RUN_TYPES_JSON[]; /* see cmake/Assets.cmake */

static const json_t *type_named(const char *name) {
  static json_t *types;
  if (!types) types = must(json_loads(ASSET_RUN_TYPES_JSON, 0, NULL));
  return json_object_get(types, name);
}

/* Fails with a message that quotes a text from the file, between two parts of ours. */
static bool reject(error *err, const char *place, const char *before, const char *text,
                   const char *after) {
  TEXT_BUFFER(excerpt);
  return FAIL(err, "%s: %s%s%s", place, before, put_escaped(&excerpt, AS_EXCERPT, "%s", text),
              after);
}

static bool expect(bool holds, const char *wanted, const json_t *value, const char *place,
                   error *err) {
  return holds || FAIL(err, "%s: expected %s, not %s", place, wanted, json_kind(value));
}

static bool check_basic(const json_t *value, const char *type, const char *place, error *err) {
  if (strcmp(type, "flag") == 0)
    return expect(json_is_boolean(value), "a boolean", value, place, err);
  if (strcmp(type, "integer") == 0)
    return expect(json_is_integer(value), "an integer", value, place, err);
  const bool is_count = strcmp(type, "count") == 0;
  if (is_count && !check_basic(value, "integer", place, err)) return false;
  if (is_count || strcmp(type, "seconds") == 0)
    return expect(json_is_number(value), "a number", value, place, err) &&
           (json_number_value(value) >= 0 ||
            FAIL(err, "%s: expected 0 or more, not %g", place, json_number_value(value)));
  const char *text = json_string_value(value);
  if (!text) return expect(false, "a string", value, place, err);
  if (strcmp(type, "file name") == 0 && strlen(text) >= sizeof(path))
    return FAIL(err, "%s: it is over %zu bytes long", place, sizeof(path) - 1);
  if (strcmp(type, "verdict") == 0 &&
      name_index(text, VERDICT_NAMES, VERDICT_COUNT) < VERDICT_WRONG_VALUE)
    return reject(err, place, "'", text, "' is no verdict of a finding");
  if (strcmp(type, "survey cell") == 0 &&
      name_index(text, SURVEY_WORDS, COUNT_OF(SURVEY_WORDS)) == NONE)
    return reject(err, place, "expected ok, refused or wrong, not '", text, "'");
  return true;
}

/* `place` is the value's path in the file, such as "targets[0].cases". */
static bool check(const json_t *value, const json_t *type, const char *place, error *err) {
  const char *name = json_string_value(type);
  if (name && !type_named(name)) return check_basic(value, name, place, err);
  if (name) type = type_named(name);
  if (!expect(json_typeof(value) == json_typeof(type), json_kind(type), value, place, err))
    return false;
  EACH_ITEM(item, value) {
    TEXT_BUFFER(inner);
    text_add(&inner, "%s[%zu]", place, item_index);
    if (!check(item, json_array_get(type, 0), inner.chars, err)) return false;
  }
  const json_t *of_all = json_object_get(type, "*");
  EACH_MEMBER(key, member, of_all ? value : NULL) {
    TEXT_BUFFER(inner);
    text_add(&inner, "%s", place);
    if (!check(member, of_all, put_escaped(&inner, AS_EXCERPT, ".%s", key), err)) return false;
  }
  EACH_MEMBER(key, of_key, of_all ? NULL : type) {
    const size_t length = strcspn(key, "!");
    TEXT_BUFFER(inner);
    text_add(&inner, "%s%s%.*s", place, *place ? "." : "", (int)length, key);
    const json_t *member = json_object_get(value, inner.chars + inner.length - length);
    if (!key[length] && (!member || json_is_null(member))) continue;
    if (!member) return FAIL(err, "%s: this key is missing", inner.chars);
    if (!check(member, of_key, inner.chars, err)) return false;
  }
  return true;
}

static bool check_run(const json_t *run, error *err) {
  if (!json_is_object(run)) return FAIL(err, "a run is a JSON object, not %s", json_kind(run));
  if (!check(run, type_named("format"), "", err)) return false;
  if (integer_at(run, "layoutfuzz") != RUN_FORMAT)
    return FAIL(err, "layoutfuzz: the file has format %lld, and this version reads format %d",
                integer_at(run, "layoutfuzz"), RUN_FORMAT);
  if (!check(run, type_named("run"), "", err) || !check(run, type_named("content"), "", err))
    return false;
  if (!length_at(run, "targets")) return FAIL(err, "targets: the list is empty");
  EACH_AT(found, run, "findings") {
    if (target_of(run, found)) continue;
    const path place = path_of("findings[%zu].target", found_index);
    return reject(err, place.text, "'", text_at(found, "target"), "' is not among the targets");
  }
  return true;
}

static void set_default(json_t *object, const char *key, const char *text) {
  if (!*text_at(object, key)) json_object_set_new(object, key, text_to_json(text));
}

/* Works out, from the keys that every finding has, those that the reports cannot do without. */
static void complete_finding(json_t *found) {
  TEXT_BUFFER(blamed);
  add_joined(&blamed, json_object_get(found, "operands"), ", ");
  text_add(&blamed, " ");
  add_joined(&blamed, json_object_get(found, "traits"), " and ");
  set_default(found, "cause", length_at(found, "traits") ? blamed.chars : "contiguous operands");
  static const char *const identifying[] = {"target", "variant", "verdict", "cause"};
  uint64_t id = 0;
  for (int i = 0; i < COUNT_OF(identifying); i++)
    id = hash_name(hash_add(id, 0), text_at(found, identifying[i]));
  set_default(found, "id", path_of("%016" PRIx64, id).text);
  TEXT_BUFFER(next);
  text_add(&next, "layoutfuzz explain ");
  set_default(found, "next", add_shell_word(&next, text_at(found, "case")));
}

static bool check_folder(const char *folder, error *err) {
  if (access(folder, F_OK) != 0)
    return FAIL(err, "cannot read the folder %s: %s", folder, strerror(errno));
  return is_directory(folder) ||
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
  AUTO_FREE char *text = read_file(name, MAX_RUN_FILE_BYTES, &size, err);
  if (!text) return NULL;
  json_error_t syntax;
  json_auto_t *run = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
  TEXT_BUFFER(message);
  if (!run)
    error_set(err, "line %d, column %d: %s", syntax.line, syntax.column,
              put_escaped(&message, AS_LINE, "%s", syntax.text));
  if (!run || !check_run(run, err)) {
    error_prefix(err, "%s", name);
    return NULL;
  }
  EACH_AT(found, run, "findings") complete_finding(found);
  return json_incref(run);
}

json_t *runs_read(const char *folder, error *err) {
  enum { MOST_ATTEMPTS = 4 };
  if (!check_folder(folder, err)) return NULL;
  json_auto_t *runs = json_array();
  /* A listed file may be gone, as happens when a run in the folder saves or ends. Then list again.
   */
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    AUTO_LIST names = list_run_files(folder);
    json_array_clear(runs);
    for (int i = 0; i < names.count; i++) {
      json_t *run = run_read(names.items[i], err);
      if (!run && access(names.items[i], F_OK) == 0) return NULL;
      if (run) json_array_append_new(runs, run);
    }
    if (json_array_size(runs) == (size_t)names.count) break;
  }
  if (json_array_size(runs)) return json_incref(runs);
  error_set(err,
            "cannot read %s: %s\n`layoutfuzz fuzz` writes it to its --out folder as the run "
            "ends. For shards, name each one's folder",
            latest_run_file(folder).text, strerror(ENOENT));
  return NULL;
}
