#include "fuzz/report/reach.h"

#include <string.h>

static const char *put_function(text_buffer *to, const json_t *entry) {
  const char *name = text_at(entry, "name");
  return text_add(to, "%.*s", (int)strcspn(name, "/"), name);
}

void note_reach(json_t *run) {
  json_t *harvest = json_object_get(run, "harvest");
  json_t *unreached = json_object_get(harvest, "unreached");
  if (!unreached) return;
  json_auto_t *reached = json_object();
  EACH_AT(entry, run, "targets") {
    TEXT_BUFFER(name);
    const char *function = put_function(&name, entry), *why = text_at(entry, "unjudged_because");
    if (judged_cases(entry))
      json_object_set_new(reached, function, json_true());
    else
      SET_TEXT(unreached, function, "no case could be judged%s%s%s", *why ? " (" : "", why,
               *why ? ")" : "");
  }
  EACH_MEMBER(function, unused, reached) json_object_del(unreached, function);
  json_object_set_new(harvest, "reached", json_integer((json_int_t)json_object_size(reached)));
}

const char *put_reach(text_buffer *to, const json_t *run) {
  const json_t *harvest = json_object_get(run, "harvest");
  const json_int_t reached = integer_at(harvest, "reached"), all = integer_at(harvest, "public");
  return all ? text_add(to, "%lld of %lld public functions reached", reached,
                        (json_int_t)max64(all, reached))
             : text_add(to, "%lld function%s reached", reached, plural(reached));
}

static bool has_more_names(const json_t *a, const json_t *b) {
  return length_at(a, "names") > length_at(b, "names");
}

json_t *unreached_by_reason(const json_t *run) {
  const json_t *unreached = json_object_get(json_object_get(run, "harvest"), "unreached");
  json_auto_t *by_reason = json_object(), *rows = json_array();
  EACH_MEMBER(name, why, unreached) {
    TEXT_BUFFER(reason);
    const char *text = json_string_value(why), *detail = strstr(text, " (");
    add_to_group(
        by_reason,
        text_add(&reason, "%.*s", (int)(detail ? (size_t)(detail - text) : strlen(text)), text),
        name);
  }
  EACH_MEMBER(reason, names, by_reason) {
    const char *own = text_at(unreached, json_string_value(json_array_get(names, 0)));
    json_array_append_new(
        rows,
        json_pack("{sssO}", "reason", json_array_size(names) > 1 ? reason : own, "names", names));
  }
  return sorted(rows, has_more_names);
}
