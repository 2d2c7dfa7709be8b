/* Chooses targets by glob. */
#include "fuzz/corpus/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

path part_of(const char *name) { return path_of("%.*s", (int)strcspn(name, "/"), name); }

phrase selection_hint(const selection *chosen, const char *typed) {
  name_hint hint = {.typed = typed};
  for (int i = 0; i < chosen->all_count; i++) hint_consider(&hint, chosen->all[i].name);
  return hint_text(&hint);
}

static bool mark_matches(selection *chosen, const char *glob, bool by_part) {
  bool any = false;
  for (int i = 0; i < chosen->all_count; i++) {
    const char *name = chosen->all[i].name;
    if (!strcmp(glob, name) || fnmatch(glob, name, 0) == 0 ||
        (by_part && fnmatch(glob, part_of(name).text, 0) == 0))
      any = chosen->is_chosen[i] = true;
  }
  return any;
}

bool selection_make(selection *chosen, target *all, int all_count, const string_list *globs,
                    bool by_part, error *err) {
  const size_t room = (size_t)all_count + 1;
  *chosen = (selection){all, all_count, must(calloc(room, sizeof(bool))),
                        must(calloc(room, sizeof(target *))), 0};
  const char *unmatched = NULL;
  for (int g = globs->count - 1; g >= 0; g--)
    if (!mark_matches(chosen, globs->items[g], by_part)) unmatched = globs->items[g];
  for (int i = 0; i < all_count; i++) {
    chosen->is_chosen[i] |= !globs->count;
    if (chosen->is_chosen[i]) chosen->items[chosen->count++] = &all[i];
  }
  return !unmatched ||
         FAIL(err, "no target matches '%s'; %s", unmatched, selection_hint(chosen, unmatched).text);
}

void selection_free(selection *chosen) {
  free(chosen->is_chosen);
  free(chosen->items);
}
