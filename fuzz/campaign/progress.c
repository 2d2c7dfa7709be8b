#include "fuzz/campaign/progress.h"

#include "fuzz/campaign/run_summary.h"

#include <inttypes.h>
#include <math.h>

static void print_counts(FILE *log, const findings *f, const tally *so_far, double seconds) {
  int known = 0, fresh = 0;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++)
    if (e->found_after) ++*(e->known ? &known : &fresh);
  const uint64_t cases = f->earlier_cases + so_far->cases;
  remark(log, "%s%s: %" PRIu64 " cases, %.0f/s, failing layouts: %d new, %d known", line_start(log),
         f->target->name, cases, (double)cases / fmax(seconds, 1e-3), fresh, known);
}

/* Saves a checkpoint, so that a killed run loses no finding. An error is ignored here, as the
 * checkpoint at the end of the target reports it. */
static void save_so_far(const progress *p, const findings *f, const tally *so_far) {
  error later;
  json_auto_t *summary = summary_so_far(p->summary, p->job, f, so_far);
  run_store_checkpoint(p->store, summary, false, &later);
}

void progress_show(progress *p, const findings *f, const tally *so_far, double seconds) {
  FILE *log = p->job->settings->log;
  const target *t = f->target;
  if (p->store && p->announced < f->entry_count) save_so_far(p, f, so_far);
  for (; p->announced < f->entry_count; p->announced++) {
    const finding_entry *e = &f->entries[p->announced];
    if (e->known || e->superseded) continue;
    remark(log, "%s%s, variant %s: %s with %s\n", line_start(log), t->name,
           t->variants[e->witness.cause.variant].name, VERDICT_NAMES[e->witness.outcome.verdict],
           cause_text(&t->sig, &e->witness.cause).text);
  }
  const bool is_terminal = *line_start(log);
  if (seconds - p->shown_at < (is_terminal ? 0.1 : 10)) return;
  p->shown_at = seconds;
  print_counts(log, f, so_far, seconds);
  if (!is_terminal) remark(log, "\n");
}

void progress_end(const progress *p, const findings *f, const tally *counts, double seconds) {
  print_counts(p->job->settings->log, f, counts, seconds);
  remark(p->job->settings->log, "\n");
}
