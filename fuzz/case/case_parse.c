/* From the text of a case file to its JSON, before its target is known. */
#include "fuzz/case/case_file.h"

#include "fuzz/case/pasted.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NESTED = 32 };

static bool nests_too_deep(const char *text, size_t size) {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < size && depth <= MOST_NESTED; at++) {
    if (text[at] == '"')
      in_string = !in_string;
    else if (in_string)
      at += text[at] == '\\';
    else
      depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
  }
  return depth > MOST_NESTED;
}

/* Returns false. A key that is nearly "target" is taken for a typing mistake. */
static bool explain_missing_target(const json_t *json, error *err) {
  const char *key;
  const json_t *value;
  json_object_foreach((json_t *)json, key, value) {
    name_hint hint = {.typed = key};
    hint_consider(&hint, "target");
    if (hint.distance <= 2) return FAIL(err, "unknown key '%.80s'; did you mean 'target'?", key);
  }
  return FAIL(err, "target: this key is missing; it names the case's target");
}

static bool check_heading(const json_t *json, error *err) {
  if (!json_is_object(json)) return FAIL(err, "a case is a JSON object, not %s", json_kind(json));
  const json_t *version = json_object_get(json, "layoutfuzz"),
               *name = json_object_get(json, "target");
  int64_t format = CASE_FORMAT;
  if (version && !json_is_null(version) && !integer_from_json(version, &format, err))
    return FAIL_AT(err, "layoutfuzz");
  if (format != CASE_FORMAT)
    return FAIL(err,
                "layoutfuzz: the file has format %" PRId64 ", and this version reads format %d",
                format, CASE_FORMAT);
  if (!name) return explain_missing_target(json, err);
  return json_is_string(name) || FAIL(err, "target: expected a string, not %s", json_kind(name));
}

json_t *case_parse(const char *text, size_t size, error *err) {
  if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2))) {
    error_set(err, "the file is UTF-16; save it as UTF-8");
    return NULL;
  }
  if (nests_too_deep(text, size)) {
    error_set(err, "lists and objects nest deeper than the limit of %d", MOST_NESTED);
    return NULL;
  }
  const size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  json_error_t syntax;
  json_auto_t *json =
      json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
  if (!json) explain_syntax(text + mark, size - mark, &syntax, err);
  return json && use_own_names(json, err) && check_heading(json, err) ? json_incref(json) : NULL;
}
