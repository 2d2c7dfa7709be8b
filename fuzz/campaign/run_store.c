#include "fuzz/campaign/run_store.h"

#include "fuzz/explain/json_lists.h"
#include "fuzz/report/report.h"
#include "fuzz/report/run_file.h"
#include "fuzz/report/shards.h"
#include "fuzz/triage/findings.h"
#include "fuzz/worker/variations.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECHECK_SECONDS 1.0 /* after which a witness of a hang still hangs */

/* A file in runs/ is named RUN-UNIQUE, and never rewritten. RUN is the same for a run's checkpoints
 * and for what other runs keep of them, so that the run can remove them all when it has more. */
enum { RUN_ID_LENGTH = 16, MOST_PASSES = 16, FINDINGS_A_PART = 8 };

static phrase new_run_id(void) {
  phrase id;
  PRINT_TO(id.text, "%0*" PRIx64, RUN_ID_LENGTH, unique_number());
  return id;
}

static const char *run_id_in(const char *name) { return strrchr(name, '/') + 1; }

static path unused_name(const char *out, const char *run_id) {
  return path_of("%s/" OTHER_RUNS_NAME "/%.*s-%016" PRIx64 OTHER_RUN_ENDING, out, RUN_ID_LENGTH,
                 run_id, unique_number());
}

/* In hexadecimal, or "" if it cannot be read. */
static phrase file_hash(const char *name) {
  struct stat status;
  phrase hash = {""};
  if (stat(name, &status) != 0 || !S_ISREG(status.st_mode)) return hash;
  size_t size;
  error ignored;
  AUTO_FREE char *text = read_file(name, MAX_RUN_FILE_BYTES, &size, &ignored);
  if (text) PRINT_TO(hash.text, "%" PRIx64, content_hash(text, size));
  return hash;
}

bool run_store_open(run_store *store, campaign *job, error *err) {
  const char *out = job->settings->out;
  *store = (run_store){.campaign = job, .id = new_run_id()};
  const path probe = path_of("%s/" OTHER_RUNS_NAME "/.%" PRIx64, out, unique_number());
  if (!write_file(probe.text, "\n", 1, err)) return FAIL_AT(err, "the output folder %s", out);
  unlink(probe.text);
  AUTO_LIST names = list_run_files(out);
  store->earlier = json_array();
  for (int i = 0; i < names.count; i++)
    json_array_append_new(store->earlier, json_string(file_hash(names.items[i]).text));
  return true;
}

void run_store_close(run_store *store) {
  json_decref(store->earlier);
  list_free(&store->finished_parts);
}

/* Looks again after each pass, as another run may have just put a copy in place of one. */
static void remove_checkpoints(const run_store *store, const char *spared, bool with_parts) {
  bool again = true;
  for (int pass = 0; again && pass < MOST_PASSES; pass++) {
    again = false;
    AUTO_LIST names = list_run_files(store->campaign->settings->out);
    for (int i = 0; i < names.count; i++) {
      const char *file = run_id_in(names.items[i]);
      bool is_own = strncmp(file, store->id.text, RUN_ID_LENGTH) == 0;
      for (int part = 0; with_parts && !is_own && part < store->finished_parts.count; part++)
        is_own = strncmp(file, store->finished_parts.items[part], RUN_ID_LENGTH) == 0;
      if (is_own && strcmp(file, run_id_in(spared)) != 0)
        again |= unlink(names.items[i]) == 0 || errno == ENOENT;
    }
  }
}

static bool save_over_checkpoints(const run_store *store, const char *name, const json_t *summary,
                                  error *err) {
  if (!json_write_file(name, summary, err)) return false;
  remove_checkpoints(store, name, true);
  return true;
}

static json_t *items_from(const json_t *summary, const char *key, size_t first) {
  json_t *rest = json_array();
  for (size_t i = first; i < length_at(summary, key); i++)
    json_array_append(rest, json_array_get(json_object_get(summary, key), i));
  return rest;
}

/* To write all findings again for each new one would take the square of their number. So a
 * checkpoint that is long enough stays as it is, and the next holds only what follows it. */
bool run_store_checkpoint(run_store *store, const json_t *summary, bool is_final, error *err) {
  const size_t count = length_at(summary, "findings");
  if (count == store->findings_saved) return true;
  store->findings_saved = is_final ? count : SIZE_MAX;
  json_auto_t *so_far = json_copy((json_t *)summary);
  json_object_set_new(so_far, "interrupted", json_true());
  if (store->finished_parts.count) json_object_set_new(so_far, "continued", json_true());
  json_object_set_new(so_far, "targets", items_from(summary, "targets", store->first_target));
  json_object_set_new(so_far, "findings", items_from(summary, "findings", store->first_finding));
  const path name = unused_name(store->campaign->settings->out, store->id.text);
  const bool ends_part = is_final && count - store->first_finding >= FINDINGS_A_PART;
  if (!json_write_file(name.text, so_far, err)) return false;
  if (*store->latest.text && unlink(store->latest.text) != 0)
    remove_checkpoints(store, name.text, false);
  store->latest = ends_part ? (path){""} : name;
  if (!ends_part) return true;
  list_add(&store->finished_parts, store->id.text);
  store->id = new_run_id();
  store->first_target = length_at(summary, "targets");
  store->first_finding = count;
  return true;
}

/* Without a lock, which network file systems may lack: each step moves a summary and loses none. */
static bool become_latest(const run_store *store, const json_t *summary, error *err) {
  const char *out = store->campaign->settings->out;
  const path latest = path_of("%s/" RUN_SUMMARY_NAME, out);
  struct stat status;
  if (lstat(latest.text, &status) == 0 && !S_ISREG(status.st_mode))
    return save_over_checkpoints(store, latest.text, summary, err);
  const path own = unused_name(out, new_run_id().text);
  if (!save_over_checkpoints(store, own.text, summary, err)) return false;
  while (rename(latest.text, unused_name(out, new_run_id().text).text) == 0 || errno == ENOENT) {
    if (link(own.text, latest.text) == 0) {
      unlink(own.text);
      return true;
    }
    if (errno == EEXIST) continue;
    if (rename(own.text, latest.text) == 0) return true; /* there are no hard links here */
    break;
  }
  return FAIL(err, "cannot write %s: %s", latest.text, strerror(errno));
}

/* The earlier run may have had another working directory, or the folder another name. */
static json_t *read_witness(const char *out, const char *name) {
  const char *below = strstr(name, "/findings/");
  while (below && access(path_of("%s%.2000s", out, below).text, F_OK) != 0)
    below = strstr(below + 1, "/findings/");
  size_t size;
  error ignored;
  const path file = below ? path_of("%s%s", out, below) : (path){""};
  AUTO_FREE char *text = read_file(below ? file.text : name, MAX_CASE_FILE_BYTES, &size, &ignored);
  return text ? case_parse(text, size, &ignored) : NULL;
}

static bool fails_now(executor *c, const target *t, int variant, const json_t *json) {
  case_file file;
  error ignored;
  outcome out = {.verdict = VERDICT_OK};
  bool is_of_another;
  if (case_of_example(c, json, t, &file, &is_of_another, &ignored) && variant != NONE)
    executor_judge(c, &file,
                   (query){variant, 0, RIGOUR_FULL, .fresh = true, .timeout = RECHECK_SECONDS},
                   &out);
  case_file_free(&file);
  return is_failure(out.verdict);
}

/* True as long as the finding's witness is there and nothing shows that it passes. */
static bool may_still_fail(campaign *job, const json_t *json, bool can_judge) {
  json_auto_t *stored = read_witness(job->settings->out, text_at(json, "case"));
  bool fails = stored != NULL;
  for (int i = 0; fails && can_judge && i < job->executor.target_count; i++) {
    const target *t = &job->executor.targets[i];
    if (strcmp(t->name, text_at(json, "target")) == 0)
      fails = fails_now(&job->executor, t, target_variant(t, text_at(json, "variant")), stored);
  }
  return fails;
}

/* Reduces an old summary to the findings that would otherwise be lost, and their targets. */
static void keep_only_open_findings(campaign *job, json_t *old, const json_t *summary) {
  const bool can_judge = flag_at(summary, "sanitizers") || !flag_at(old, "sanitizers");
  json_t *list = json_object_get(old, "findings"), *targets = json_object_get(old, "targets");
  for (size_t i = json_array_size(list); i-- > 0;) {
    const json_t *json = json_array_get(list, i);
    if (flag_at(json, "known") || has_item(summary, "findings", "id", text_at(json, "id")) ||
        !may_still_fail(job, json, can_judge))
      json_array_remove(list, i);
  }
  static const char *const target_keys[] = {"exhaustive", "fixed", "fixed_cases"};
  static const char *const run_keys[] = {"shard", "interrupted", "accept_fixed"};
  for (size_t i = json_array_size(targets); i-- > 0;) {
    json_t *entry = json_array_get(targets, i);
    for (int k = 0; k < COUNT_OF(target_keys); k++) json_object_del(entry, target_keys[k]);
    if (!count_findings(old, text_at(entry, "name"), false)) json_array_remove(targets, i);
  }
  for (int k = 0; k < COUNT_OF(run_keys); k++) json_object_del(old, run_keys[k]);
}

static bool is_earlier(const run_store *store, const char *name) {
  const phrase hash = file_hash(name);
  return hash.text[0] && lists(store->earlier, hash.text);
}

static bool replace_earlier(const run_store *store, const char *name, const json_t *summary,
                            error *err) {
  error damaged;
  json_auto_t *old = run_read(name, &damaged);
  if (old && are_sibling_shards(old, summary)) return true;
  if (old) keep_only_open_findings(store->campaign, old, summary);
  const path rest = unused_name(store->campaign->settings->out, run_id_in(name));
  if (length_at(old, "findings") && !json_write_file(rest.text, old, err)) return false;
  /* If it is gone, another run has replaced it meanwhile, and that run's copy is the one to keep.
   */
  if (unlink(name) != 0 && errno == ENOENT) unlink(rest.text);
  return true;
}

bool run_store_publish(run_store *store, const json_t *summary, error *err) {
  if (!become_latest(store, summary, err)) return false;
  AUTO_LIST names = list_run_files(store->campaign->settings->out);
  bool done = true;
  for (int i = 0; done && i < names.count; i++)
    if (text_ends_with(names.items[i], OTHER_RUN_ENDING) && is_earlier(store, names.items[i]))
      done = replace_earlier(store, names.items[i], summary, err);
  return done;
}
