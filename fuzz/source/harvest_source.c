/* The SOURCE that is a harvest. python/layoutfuzz/_harvest/store.py describes its folder. */
#include "fuzz/source/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CALL_BYTES = 16 << 20 };

static path index_file(const char *folder) { return path_of("%s/harvest.json", folder); }

static bool claims(const char *name) {
  return strlen(name) < sizeof(path) / 2 && access(index_file(name).text, F_OK) == 0;
}

static json_t *census(const program *p) {
  return json_load_file(index_file(p->modules.items[0]).text, 0, NULL);
}

static bool prepare(program *p, const source_request *asked, error *err) {
  if (asked->names.count > 1)
    return FAIL(err, "a harvest goes with no other SOURCE; `harvest --append` adds to one");
  list_add(&p->modules, asked->names.items[0]);
  json_auto_t *index = census(p);
  if (!json_is_array(json_object_get(index, "modules")) || !integer_at(index, "layoutfuzz"))
    return FAIL(err, "%s is damaged; harvest again", index_file(p->modules.items[0]).text);
  return choose_python(p, asked, text_at(index, "python"), err);
}

/* The target is named FUNCTION/ID, or FUNCTION/ID#N if it is one of a call's parts. */
static bool keep_call(const program *p, const char *target_name, const char *case_name,
                      const char *folder, error *err) {
  const path call = path_of("%.*s.call", (int)strcspn(target_name, "#"), target_name);
  const char *file = strrchr(call.text, '/') + 1, *end = strrchr(case_name, '/');
  const path kept = path_of("%s/%s", folder, file);
  if (access(kept.text, F_OK) == 0) return true;
  path from = path_of("%.*s%s", end ? (int)(end + 1 - case_name) : 0, case_name, file);
  if (access(from.text, F_OK) != 0) from = path_of("%s/calls/%s", p->modules.items[0], call.text);
  size_t size;
  AUTO_FREE char *bytes = read_file(from.text, MOST_CALL_BYTES, &size, err);
  return bytes && write_file(kept.text, bytes, size, err);
}

const source_kind HARVEST_SOURCE = {claims,
                                    prepare,
                                    "layoutfuzz harvest MODULE -o DIR --doctests",
                                    .loads_slowly = true,
                                    .describes_calls = true,
                                    .part_word = "function",
                                    .census = census,
                                    .keep_call = keep_call};
