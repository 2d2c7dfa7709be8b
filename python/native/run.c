/* A campaign inside Python's own process, for check() and pytest. The caller has started the worker
 * that holds the target. layoutfuzz/_runtime/campaign.py is the other side. */
#include "python/native/bridge.h"

#include "fuzz/campaign/campaign.h"
#include "support/plain_locale.h"
#include "support/process.h"

#include <fenv.h>
#include <stdlib.h>

/* A wheel links the system's static Jansson, whose reference to `stdin` cannot go into a shared
 * library. cmake/Python.cmake points it here. Jansson only compares a stream with it. */
FILE *__wrap_stdin;

/* Somebody is waiting for this run, and one finding makes it fail. */
enum { TRIAGE_SECONDS = 10, SECONDS_AFTER_FINDING = 10 };

typedef struct {
  settings asked;
  campaign job;
  json_t *result;
} python_run;

static bool open_and_run(void *context, error *err) {
  python_run *run = context;
  const bool replays = run->asked.paths.count > 0;
  if (!campaign_open(&run->job, &run->asked, replays ? TO_RUN_CASES : TO_FUZZ, err)) return false;
  if (!replays) return campaign_fuzz(&run->job, &run->result, err);
  run->result = campaign_replay(&run->job, NULL, err);
  return run->result != NULL;
}

/* Replays the case file `case_name`, or fuzzes if that is NULL. `program_name` and `source` go into
 * the commands that the result suggests, and `corpus` may be NULL. `seconds` bounds it all, and
 * may be infinite. settings.h explains `cases_are_own`. Gives JSON for lfpy_free():
 * "result" or null, "error" or "", and "needs_new_process". Call it on a thread of its own. */
LF_API char *lfpy_run(const char *program_name, const char *source, int worker_socket,
                      double timeout, const char *case_name, int64_t cases, int64_t seed,
                      const char *out, const char *corpus, int cases_are_own, double seconds) {
  /* The caller may write 1.5 as "1,5", or flush tiny numbers to zero. */
  const locale_t callers = use_plain_locale();
  fesetenv(FE_DFL_ENV);
  AUTO_FREE python_run *run = must(calloc(1, sizeof *run));
  settings *asked = &run->asked;
  *asked = default_settings(program_name, NULL);
  list_add(&asked->source.names, source);
  if (case_name) list_add(&asked->paths, case_name);
  asked->source.kind = &PYTHON_SOURCE;
  asked->source.worker_socket = worker_socket;
  asked->timeout = timeout;
  asked->cases = cases;
  asked->cases_are_own = cases_are_own;
  asked->triage_seconds = TRIAGE_SECONDS;
  asked->seconds_after_finding = SECONDS_AFTER_FINDING;
  asked->ends_at = seconds_now() + seconds;
  asked->seed = seed;
  asked->out = out;
  asked->corpus = corpus;
  asked->no_corpus = !corpus;
  error err;
  const bool done = catch_die(open_and_run, run, &err);
  json_auto_t *answer =
      json_pack("{so?sosb}", "result", run->result, "error", text_to_json(done ? "" : err.text),
                "needs_new_process", run->job.greeting.needs_new_process);
  char *text = json_dumps(answer, 0);
  campaign_close(&run->job);
  list_free(&asked->source.names);
  list_free(&asked->paths);
  uselocale(callers);
  return text;
}

LF_API void lfpy_fill_standard_streams(void) { fill_standard_streams(); }

LF_API void lfpy_free(char *text) { free(text); }
