#include "fuzz/standalone/known.h"

#include "fuzz/campaign/review.h"
#include "fuzz/explain/explain.h"
#include "fuzz/source/program.h"
#include "fuzz/standalone/embedded.h"
#include "fuzz/standalone/runtime.h"
#include "fuzz/worker/fork_executor.h"

#include <string.h>
#include <unistd.h>

enum { HANG_SECONDS = 10 };

static program self = {.kind = &NATIVE_SOURCE};
static executor worker;
static pid_t worker_owner; /* AFL++ forks, and each process needs a worker of its own */
static int chosen, shared_fd;
static findings *corpus; /* only its `expected` outlives the first worker */

static void describe_self(void) {
  if (readlink("/proc/self/exe", self.worker.text, sizeof self.worker.text - 1) < 0)
    die("cannot find this program's file");
  list_add(&self.modules, self.worker.text);
  list_add(&self.environment, WORKER_VARIABLE "=1");
  add_sanitizer_options(&self);
  /* A bare name removes the variable: the engine must not count the worker's coverage. */
  list_add(&self.environment, "__AFL_SHM_ID");
  list_add(&self.environment, "__AFL_SHM_FUZZ_ID");
  list_add(&self.environment, "__AFL_DEFER_FORKSRV=1");
}

/* With an executor of this process's own. NULL on error. */
static findings *findings_here(error *err) {
  if (worker_owner != getpid() &&
      !fork_executor_start(&worker, &self, HANG_SECONDS, &(greeting){0}, err))
    return NULL;
  worker_owner = getpid();
  return findings_new(&worker, &worker.targets[chosen], NULL);
}

static bool learn_case(const char *name, const char *text, error *err) {
  json_auto_t *json = case_parse(text, strlen(text), err);
  if (!json) return FAIL_AT(err, "%s", name);
  if (strcmp(text_at(json, "target"), corpus->target->name) != 0) return true;
  case_file file = {0};
  const int earlier = corpus->entry_count;
  const bool learnt =
      (case_from_json(json, corpus->target, &file, err) || FAIL_AT(err, "%s", name)) &&
      findings_learn(corpus, &file, name, err);
  /* No input stands for this case, so an abort would leave the engine nothing to reproduce. */
  for (int i = earlier; i < corpus->entry_count; i++)
    if (!corpus->entries[i].known)
      fprintf(stderr, "layoutfuzz: %s fails in a way that it does not expect; replay it\n", name);
  case_file_free(&file);
  return learnt;
}

bool known_learn(int target_index, int *run_fd, error *err) {
  chosen = target_index;
  describe_self();
  corpus = findings_here(err);
  if (!corpus) return false;
  bool learnt = true;
  for (const char *name = lf_embedded_cases; learnt && name && *name;) {
    const char *text = name + strlen(name) + 1;
    learnt = learn_case(name, text, err);
    name = text + strlen(text) + 1;
  }
  shared_run *run = shared_run_new(1, HANG_SECONDS, 0, &shared_fd);
  *run_fd = shared_fd;
  run->target = chosen;
  run->sig = registered_target(chosen)->sig;
  run->slots->quota = UINT64_MAX;
  run->slots->sandbox.irreplaceable = true;
  for (; run->cause_count < min64(corpus->expected_count, MAX_CAUSES); run->cause_count++)
    run->causes[run->cause_count] = corpus->expected[run->cause_count];
  shared_run_unmap(run);
  executor_stop(&worker);
  worker_owner = 0;
  return learnt;
}

static void print_finding(const witness *w) {
  json_auto_t *explanation = explain_json(&worker, w, w);
  json_t *shrunk = complete_case_json(&worker, &w->file);
  fputs("\nlayoutfuzz: new finding\n", stderr);
  print_explanation(stderr, explanation);
  print_case("the shrunk case", shrunk);
}

bool is_new_finding(worker_slot *slot) {
  shared_run *run = shared_run_map(shared_fd); /* the loop's own view of the causes is read-only */
  const int known_before = run->cause_count;
  error err;
  findings *f = findings_here(&err);
  if (!f) die("%s", err.text);
  f->expected = corpus->expected;
  f->expected_count = corpus->expected_count;
  f->seen_count = known_before;
  memcpy(f->seen, run->causes, (size_t)known_before * sizeof *f->seen);
  bool tainted;
  if (review_sighting(&(review){f, run, &slot, 0}, 0, &slot->sighting, &tainted, &err) ==
      SIGHTING_ERROR)
    die("%s", err.text);
  const bool is_new = f->entry_count && !f->entries->known;
  if (is_new) {
    print_finding(&f->entries->witness);
    run->cause_count = known_before; /* so that the input fails again when the engine repeats it */
  }
  f->expected = NULL; /* borrowed */
  findings_free(f);
  shared_run_unmap(run);
  return is_new;
}
