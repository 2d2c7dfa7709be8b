#include "fuzz/standalone/known.h"

#include "fuzz/explain/explain.h"
#include "fuzz/source/sanitizer_options.h"
#include "fuzz/standalone/embedded.h"
#include "fuzz/standalone/runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static program self;
static executor worker;
static pid_t worker_owner; /* AFL++ forks, and each process needs a worker of its own */
static int chosen;
static findings corpus;

/* Shared, so that what one of AFL++'s processes learns is not lost with it. Read-only while a
 * kernel runs. */
static struct {
  cause items[MAX_CAUSES];
  volatile int count;
} * causes;

cause_list known_causes(void) { return (cause_list){causes->items, causes->count}; }

static void add_cause(const cause *c) {
  if (causes->count == MAX_CAUSES) return;
  mprotect(causes, sizeof *causes, PROT_READ | PROT_WRITE);
  causes->items[causes->count] = *c;
  causes->count++;
  mprotect(causes, sizeof *causes, PROT_READ);
}

static void describe_self(void) {
  if (readlink("/proc/self/exe", self.worker.text, sizeof self.worker.text - 1) < 0)
    die("cannot find this program's file");
  list_add(&self.modules, self.worker.text);
  list_add(&self.environment, WORKER_VARIABLE "=1");
  add_sanitizer_options(&self);
  /* A bare name removes the variable: the worker's coverage is none of the engine's business. */
  list_add(&self.environment, "__AFL_SHM_ID");
  list_add(&self.environment, "__AFL_SHM_FUZZ_ID");
  list_add(&self.environment, "__AFL_DEFER_FORKSRV=1");
}

static bool attach_worker(findings *f, error *err) {
  if (worker_owner != getpid() && !executor_start(&worker, &self, HANG_SECONDS, err)) return false;
  worker_owner = getpid();
  f->executor = &worker;
  f->target = &worker.targets[chosen];
  return true;
}

static bool learn_case(const char *name, const char *text, error *err) {
  json_t *json = case_parse(text, strlen(text), err);
  if (!json) return FAIL_AT(err, "%s", name);
  case_file file = {0};
  const int earlier = corpus.entry_count;
  bool learnt = true;
  if (strcmp(text_at(json, "target"), corpus.target->name) == 0)
    learnt = (case_from_json(json, corpus.target, &file, err) || FAIL_AT(err, "%s", name)) &&
             findings_learn(&corpus, &file, name, err);
  /* No input stands for this case, so an abort would leave the engine nothing to reproduce. */
  for (int i = earlier; i < corpus.entry_count; i++)
    if (!corpus.entries[i].known)
      fprintf(stderr, "layoutfuzz: %s fails in a way that it does not expect; replay it\n", name);
  case_file_free(&file);
  json_decref(json);
  return learnt;
}

bool known_learn(int target_index, error *err) {
  chosen = target_index;
  describe_self();
  causes = mmap(NULL, sizeof *causes, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (causes == MAP_FAILED) die("out of memory");
  bool learnt = attach_worker(&corpus, err);
  for (const char *name = lf_embedded_cases; learnt && name && *name;) {
    const char *text = name + strlen(name) + 1;
    learnt = learn_case(name, text, err);
    name = text + strlen(text) + 1;
  }
  for (int i = 0; i < corpus.expected_count; i++) add_cause(&corpus.expected[i]);
  executor_stop(&worker);
  worker_owner = 0;
  return learnt;
}

static void print_finding(const witness *w) {
  json_t *explanation = explain_json(&worker, w, w),
         *shrunk = complete_case_json(&worker, &w->file);
  fputs("\nlayoutfuzz: new finding\n", stderr);
  print_explanation(stderr, explanation);
  print_case("the shrunk case", shrunk);
  json_decref(explanation);
}

failure_standing known_investigate(const sighting *s) {
  static findings f;
  f = (findings){.expected = corpus.expected,
                 .expected_count = corpus.expected_count,
                 .seen_count = causes->count};
  memcpy(f.seen, causes->items, (size_t)f.seen_count * sizeof *f.seen);
  error err;
  bool tainted;
  const sighting_kind kind =
      attach_worker(&f, &err) ? findings_investigate(&f, s, &tainted, &err) : SIGHTING_ERROR;
  if (kind == SIGHTING_ERROR) die("%s", err.text);
  const bool is_new = f.entry_count && !f.entries->known;
  if (is_new) print_finding(&f.entries->witness);
  for (int i = causes->count; !is_new && i < f.seen_count; i++) add_cause(&f.seen[i]);
  f.expected = NULL; /* borrowed */
  findings_free(&f);
  return is_new ? FAILURE_NEW : kind == SIGHTING_UNCONFIRMED ? FAILURE_UNCONFIRMED : FAILURE_KNOWN;
}
