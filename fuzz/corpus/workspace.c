/* Gives the engines their seeds, and collects what they find. */
#include "fuzz/corpus/workspace.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool workspace_open(workspace *w, const char *out_folder, const char *target_name,
                    const seeding *seeds, int slot_count, error *err) {
  *w = (workspace){.seeds = seeds, .slot_count = slot_count};
  if (!scratch_open(&w->scratch, out_folder, err)) return false;
  w->next_in_queue = must(calloc((size_t)slot_count, sizeof *w->next_in_queue));
  if (out_folder) w->pool = pool_folder(out_folder, target_name);
  return true;
}

path slot_folder(const workspace *w, int slot_index) {
  return path_of("%s/%d", w->scratch.folder.text, slot_index);
}

static bool keep(workspace *w, const engine_input *input, error *err) {
  w->added_since_trim++;
  return !w->pool.text[0] || pool_add(w->pool.text, input, err);
}

/* Both engines write an input in one call, so one that is not empty is whole. */
static bool collect_libfuzzer(workspace *w, int slot_index, error *err) {
  const path found = path_of("%s/" FOUND_NAME, slot_folder(w, slot_index).text);
  AUTO_LIST names = list_folder(found.text);
  for (int i = 0; i < names.count; i++) {
    engine_input input;
    if (!input_read(names.items[i], &input)) continue;
    if (!keep(w, &input, err)) return false;
    unlink(names.items[i]);
  }
  return true;
}

/* afl-fuzz goes on reading its queue, whose names are "id:NUMBER,...", with "orig:" for a seed. */
static bool collect_afl(workspace *w, int slot_index, error *err) {
  const path queue = path_of("%s/state/default/queue", slot_folder(w, slot_index).text);
  AUTO_LIST names = list_folder(queue.text);
  for (int i = 0; i < names.count; i++) {
    const char *name = strrchr(names.items[i], '/') + 1, *number = strpbrk(name, "0123456789");
    const long id = number ? strtol(number, NULL, 10) : NONE;
    engine_input input;
    if (id < w->next_in_queue[slot_index] || strstr(name, "orig:")) continue;
    if (!input_read(names.items[i], &input)) break;
    if (!keep(w, &input, err)) return false;
    w->next_in_queue[slot_index] = id + 1;
  }
  return true;
}

static bool collect_slot(workspace *w, int slot_index, error *err) {
  return collect_libfuzzer(w, slot_index, err) && collect_afl(w, slot_index, err);
}

static void trim(workspace *w) {
  if (w->pool.text[0] && w->added_since_trim) pool_trim(w->pool.text);
  w->added_since_trim = 0;
}

bool workspace_collect(workspace *w, error *err) {
  for (int i = 0; i < w->slot_count; i++)
    if (!collect_slot(w, i, err)) return false;
  if (w->added_since_trim > MOST_POOLED / 16) trim(w);
  return true;
}

static bool write_seeds(workspace *w, const char *folder, error *err) {
  for (int i = 0; i < w->seeds->case_count; i++)
    if (!pool_add(folder, &w->seeds->cases[i], err)) return false;
  if (!w->seeds->from_pool) return true;
  AUTO_LIST names = list_folder(w->pool.text);
  if (names.count > w->seeded) w->seeded = names.count;
  for (int i = 0; i < names.count; i++) {
    const path name = path_of("%s%s", folder, strrchr(names.items[i], '/'));
    engine_input input;
    if (link(names.items[i], name.text) == 0 || !input_read(names.items[i], &input)) continue;
    if (!pool_add(folder, &input, err)) return false;
  }
  return true;
}

bool workspace_prepare(workspace *w, int slot_index, bool with_seeds, error *err) {
  if (!collect_slot(w, slot_index, err)) return false;
  const path folder = slot_folder(w, slot_index), seeds = path_of("%s/" SEEDS_NAME, folder.text);
  remove_tree(folder.text);
  w->next_in_queue[slot_index] = 0;
  return make_directories(seeds.text, err) &&
         make_directories(path_of("%s/" FOUND_NAME, folder.text).text, err) &&
         (!with_seeds || write_seeds(w, seeds.text, err));
}

void workspace_close(workspace *w) {
  trim(w);
  scratch_close(&w->scratch);
  free(w->next_in_queue);
}
