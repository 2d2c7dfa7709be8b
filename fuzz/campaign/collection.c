/* A collection is a SOURCE, such as torch:opinfo, with too many targets to load at once. It names
 * its parts, and the targets of a part are named PART/... This chooses the parts to load. */
#include "fuzz/campaign/steps.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Files that cannot be read are left for the loader to explain. */
void note_parts_of_cases(const char *name, json_t *parts) {
  AUTO_LIST files = {0};
  error ignored;
  if (is_directory(name))
    list_json_files(name, &files, &ignored);
  else
    list_add(&files, name);
  for (int i = 0; i < files.count; i++) {
    size_t size;
    AUTO_FREE char *text = read_file(files.items[i], MAX_CASE_FILE_BYTES, &size, &ignored);
    json_auto_t *json = text ? case_parse(text, size, &ignored) : NULL;
    const char *wanted = json_string_value(json_object_get(json, "target"));
    if (wanted && strlen(wanted) < MAX_TARGET_NAME)
      json_object_set_new(parts, part_of(wanted).text, json_true());
  }
}

bool is_excluded(const settings *o, const char *part) {
  for (int i = 0; i < o->exclusions.count; i++)
    if (fnmatch(o->exclusions.items[i], part, 0) == 0) return true;
  return false;
}

static bool no_part_matches(const campaign *job, const name_hint *hint, error *err) {
  const source_kind *kind = job->program.kind;
  json_auto_t *census = kind->census ? kind->census(&job->program) : NULL;
  const char *why = text_at(json_object_get(census, "unreached"), hint->typed);
  return *why ? FAIL(err, "the harvest has no call of %s: %s", hint->typed, why)
              : FAIL(err, "no target matches '%s'; %s", hint->typed, hint_text(hint).text);
}

bool choose_parts(campaign *job, bool takes_all, error *err) {
  const settings *o = job->settings;
  const string_list *all = &job->collection.parts;
  string_list *wanted = &job->parts;
  json_auto_t *chosen = json_object();
  for (int g = 0; g < o->globs.count; g++) {
    const path glob = part_of(o->globs.items[g]);
    name_hint hint = {.typed = glob.text};
    bool matched = false;
    for (int i = 0; i < all->count; i++) {
      hint_consider(&hint, all->items[i]);
      if (fnmatch(glob.text, all->items[i], 0) != 0) continue;
      json_object_set_new(chosen, all->items[i], json_true());
      matched = true;
    }
    if (!matched) return no_part_matches(job, &hint, err);
  }
  for (int i = 0; i < o->paths.count && !o->globs.count; i++) {
    if (access(o->paths.items[i], F_OK) != 0)
      return FAIL(err, "there is no case file, folder or group %s", o->paths.items[i]);
    note_parts_of_cases(o->paths.items[i], chosen);
  }
  if (!o->paths.count && !o->globs.count && !takes_all)
    note_parts_of_cases(corpus_folder(o), chosen);
  for (int i = 0; i < all->count; i++)
    if ((takes_all || json_object_get(chosen, all->items[i])) && !is_excluded(o, all->items[i]))
      list_add(wanted, all->items[i]);
  if (!wanted->count && o->exclusions.count) return FAIL(err, "--exclude leaves no target");
  return wanted->count > 0 ||
         FAIL(err, "%s has many targets; name some with -t, or by their case files",
              o->source.names.items[0]);
}
