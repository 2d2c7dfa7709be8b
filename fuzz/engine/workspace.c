#include "fuzz/engine/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Only this machine's, since a network file system may not show the locks of others. */
static void remove_abandoned(const char *parent, const char *prefix) {
  DIR *folder = opendir(parent);
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
    const path name = path_of("%s/%s", parent, entry->d_name);
    const int lock = open(path_of("%s/lock", name.text).text, O_RDWR | O_CLOEXEC);
    if (lock < 0) continue;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) remove_tree(name.text);
    close(lock);
  }
  closedir(folder);
}

bool workspace_open(workspace *w, const char *out_folder, const char *target_name,
                    const seeding *seeds, int lane_count, error *err) {
  const char *temporary = getenv("TMPDIR");
  const char *parent = out_folder ? out_folder : temporary && *temporary ? temporary : "/tmp";
  phrase host = {""};
  gethostname(host.text, sizeof host.text - 1);
  const path prefix = path_of(".layoutfuzz-%08x-", (unsigned)hash_name(0, host.text));
  remove_abandoned(parent, prefix.text);
  /* An engine would take a leading dash for an option. */
  path folder = path_of("%s%s/%sXXXXXX", *parent == '-' ? "./" : "", parent, prefix.text);
  if (!mkdtemp(folder.text))
    return FAIL(err, "cannot create a folder in %s: %s", parent, strerror(errno));
  *w = (workspace){.folder = folder, .seeds = seeds, .lane_count = lane_count};
  w->next_in_queue = must(calloc((size_t)lane_count, sizeof *w->next_in_queue));
  if (out_folder) w->pool = pool_folder(out_folder, target_name);
  /* It gets its name once it is held, or another run could take this folder for abandoned. */
  const path draft = path_of("%s/new-lock", folder.text);
  w->lock = open(draft.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (w->lock >= 0 && flock(w->lock, LOCK_EX) == 0)
    rename(draft.text, path_of("%s/lock", folder.text).text);
  return true;
}

path lane_folder(const workspace *w, int lane_index) {
  return path_of("%s/%d", w->folder.text, lane_index);
}

static bool keep(workspace *w, const engine_input *input, error *err) {
  w->added_since_trim++;
  return !w->pool.text[0] || pool_add(w->pool.text, input, err);
}

/* Both engines write an input in one call, so one that is not empty is whole. */
static bool collect_libfuzzer(workspace *w, int lane_index, error *err) {
  string_list names = list_folder(path_of("%s/" FOUND_NAME, lane_folder(w, lane_index).text).text);
  bool kept = true;
  for (int i = 0; kept && i < names.count; i++) {
    engine_input input;
    if (!input_read(names.items[i], &input)) continue;
    kept = keep(w, &input, err);
    unlink(names.items[i]);
  }
  list_free(&names);
  return kept;
}

/* afl-fuzz goes on reading its queue, whose names are "id:NUMBER,...", with "orig:" for a seed. */
static bool collect_afl(workspace *w, int lane_index, error *err) {
  string_list names =
      list_folder(path_of("%s/state/default/queue", lane_folder(w, lane_index).text).text);
  bool kept = true;
  for (int i = 0; kept && i < names.count; i++) {
    const char *name = strrchr(names.items[i], '/') + 1, *number = strpbrk(name, "0123456789");
    const long id = number ? strtol(number, NULL, 10) : NONE;
    engine_input input;
    if (id < w->next_in_queue[lane_index] || strstr(name, "orig:")) continue;
    if (!input_read(names.items[i], &input)) break;
    kept = keep(w, &input, err);
    w->next_in_queue[lane_index] = id + 1;
  }
  list_free(&names);
  return kept;
}

static bool collect_lane(workspace *w, int lane_index, error *err) {
  return collect_libfuzzer(w, lane_index, err) && collect_afl(w, lane_index, err);
}

static void trim(workspace *w) {
  if (w->pool.text[0] && w->added_since_trim) pool_trim(w->pool.text);
  w->added_since_trim = 0;
}

bool workspace_collect(workspace *w, error *err) {
  for (int i = 0; i < w->lane_count; i++)
    if (!collect_lane(w, i, err)) return false;
  if (w->added_since_trim > MOST_POOLED / 16) trim(w);
  return true;
}

static bool lay_seeds(workspace *w, const char *folder, error *err) {
  for (int i = 0; i < w->seeds->case_count; i++)
    if (!pool_add(folder, &w->seeds->cases[i], err)) return false;
  if (!w->seeds->from_pool) return true;
  string_list names = list_folder(w->pool.text);
  bool laid = true;
  for (int i = 0; laid && i < names.count; i++) {
    const path name = path_of("%s%s", folder, strrchr(names.items[i], '/'));
    engine_input input;
    if (link(names.items[i], name.text) != 0 && input_read(names.items[i], &input))
      laid = pool_add(folder, &input, err);
  }
  if (names.count > w->seeded) w->seeded = names.count;
  list_free(&names);
  return laid;
}

bool workspace_prepare(workspace *w, int lane_index, bool with_seeds, error *err) {
  if (!collect_lane(w, lane_index, err)) return false;
  const path folder = lane_folder(w, lane_index), seeds = path_of("%s/" SEEDS_NAME, folder.text);
  remove_tree(folder.text);
  w->next_in_queue[lane_index] = 0;
  return make_directories(seeds.text, err) &&
         make_directories(path_of("%s/" FOUND_NAME, folder.text).text, err) &&
         (!with_seeds || lay_seeds(w, seeds.text, err));
}

void workspace_close(workspace *w) {
  if (!w->folder.text[0]) return;
  trim(w);
  /* The lock goes last, so that a run that is killed here is still cleared up after. */
  for (int i = 0; i < w->lane_count; i++) remove_tree(lane_folder(w, i).text);
  if (w->lock >= 0) close(w->lock);
  remove_tree(w->folder.text);
  free(w->next_in_queue);
}
