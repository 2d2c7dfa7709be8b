#include "fuzz/report/groups.h"

#include "fuzz/report/severity.h"

#include <string.h>

void complete_groups(json_t *run) {
  json_auto_t *known = json_object();
  EACH_AT(group, json_object_get(run, "harvest"), "known_groups") {
    json_object_set_new(known, json_string_value(group), json_true());
  }
  EACH_AT(found, run, "findings") {
    if (!*text_at(found, "group")) json_object_set(found, "group", json_object_get(found, "id"));
    if (flag_at(found, "known")) json_object_set_new(known, text_at(found, "group"), json_true());
  }
  EACH_AT(found, run, "findings") {
    if (!json_object_get(run, "harvest") || !flag_at(known, text_at(found, "group"))) continue;
    json_object_set_new(found, "known", json_true());
    EACH_AT(one, found, "witnesses") json_object_set_new(one, "known", json_true());
  }
}

static size_t reproducer_length(const json_t *found) {
  const size_t length = strlen(text_at(found, "short_reproducer"));
  return length ? length : SIZE_MAX;
}

static bool shows_it_better(const json_t *a, const json_t *b) {
  return severity_of(a) == severity_of(b) ? reproducer_length(a) < reproducer_length(b)
                                          : severity_of(a) > severity_of(b);
}

static json_t *entry_for(const json_t *members) {
  json_auto_t *ranked = sorted(members, shows_it_better);
  json_t *entry = json_copy(json_array_get(ranked, 0)), *others = json_array();
  EACH_ITEM(found, members) {
    const char *name = text_at(found, "target");
    if (found != json_array_get(ranked, 0) && !lists(others, name))
      json_array_append_new(others, json_string(name));
  }
  json_object_set_new(entry, "same_cause", others);
  return entry;
}

json_t *one_for_each_group(const json_t *all) {
  json_auto_t *by_group = json_object();
  EACH_ITEM(found, all) {
    TEXT_BUFFER(key);
    text_add(&key, "%d %s", flag_at(found, "known"), text_at(found, "group"));
    if (!json_object_get(by_group, key.chars))
      json_object_set_new(by_group, key.chars, json_array());
    json_array_append(json_object_get(by_group, key.chars), found);
  }
  json_t *entries = json_array();
  EACH_MEMBER(key, members, by_group) json_array_append_new(entries, entry_for(members));
  return entries;
}

json_int_t count_new_groups(const json_t *run) {
  json_auto_t *groups = json_object();
  EACH_AT(found, run, "findings") {
    if (!flag_at(found, "known")) json_object_set_new(groups, text_at(found, "group"), json_true());
  }
  return (json_int_t)json_object_size(groups);
}

json_t *cases_of_group(const json_t *run, const char *group) {
  json_t *cases = json_array();
  EACH_AT(found, run, "findings") {
    if (strcmp(text_at(found, "group"), group) != 0) continue;
    json_array_append(cases, json_object_get(found, "case"));
    EACH_AT(one, found, "witnesses") {
      if (*text_at(one, "case") && !lists(cases, text_at(one, "case")))
        json_array_append(cases, json_object_get(one, "case"));
    }
  }
  return cases;
}
