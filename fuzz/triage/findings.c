/* Turns a target's failures into stored witnesses, known or new. */
#include "fuzz/triage/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Once one hang has lasted the whole timeout, other witnesses of its finding need not. */
#define REPEAT_HANG_SECONDS 0.5

findings *findings_new(executor *ex, const target *t, const char *out_folder) {
  findings *f = must(calloc(1, sizeof *f));
  *f = (findings){.executor = ex, .target = t, .out_folder = out_folder};
  return f;
}

void findings_free(findings *f) {
  for (int i = 0; i < f->entry_count; i++) {
    witness_free(&f->entries[i].witness);
    free(f->entries[i].case_path);
  }
  free(f->entries);
  free(f->expected);
  free(f);
}

/* Whether both have one key and need the same traits, and `b` shows as `a` does or more mildly. */
static bool same_cause(const cause *a, const cause *b) {
  return same_key(a, b) && symptom_covers(a->symptom, b->symptom) && needs_all_of(a, b) &&
         needs_all_of(b, a);
}

static bool was_seen(const findings *f, const cause *c) {
  for (int i = 0; i < f->seen_count; i++)
    if (same_cause(&f->seen[i], c)) return true;
  return false;
}

static void note_seen(findings *f, const cause *c) {
  if (f->seen_count < MAX_CAUSES && !was_seen(f, c)) f->seen[f->seen_count++] = *c;
}

static bool is_known(const findings *f, const cause *c) {
  for (int i = 0; i < f->expected_count; i++)
    if (explains(&f->expected[i], c)) return true;
  return false;
}

/* With `fuzzed_only`, the entries that only the corpus gave do not count. */
static finding_entry *find_entry(const findings *f, const cause *c, bool fuzzed_only) {
  for (finding_entry *e = f->entries; e < f->entries + f->entry_count; e++)
    if ((e->found_after || !fuzzed_only) && same_cause(&e->witness.cause, c)) return e;
  return NULL;
}

static bool supersedes(const cause *simpler, const cause *other) {
  return needs_all_of(other, simpler) && symptom_covers(simpler->symptom, other->symptom);
}

/* Stores a copy of the witness. */
static finding_entry *add_entry(findings *f, const witness *w, const char *case_path, bool known) {
  finding_entry added = {witness_copy(w), must(strdup(case_path)), .known = known};
  for (finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
    if (!same_key(&e->witness.cause, &w->cause) || e->known != known) continue;
    if (supersedes(&e->witness.cause, &w->cause))
      added.superseded = true;
    else if (supersedes(&w->cause, &e->witness.cause))
      e->superseded = true;
  }
  finding_entry *place = LIST_PUSH(f->entries, f->entry_count);
  *place = added;
  return place;
}

/* OUT/findings/TARGET/VARIANT-OPERANDS-KIND/TRAITS-HASH.json: a folder for each finding. */
static path witness_path(const findings *f, const witness *w) {
  const signature *sig = &w->file.target->sig;
  phrase folder;
  PRINT_TO(folder.text, "%s", f->target->variants[w->cause.variant].name);
  for (int i = 0; i < sig->operand_count; i++)
    if (w->cause.needed[i]) APPEND(folder.text, "-%s", sig->operands[i].name);
  if (w->cause.kind) APPEND(folder.text, "-%s", VERDICT_NAMES[w->outcome.verdict]);
  if (w->cause.kind > VERDICT_COUNT)
    APPEND(folder.text, "-%04x", (unsigned)(w->cause.kind & 0xffff));
  const traits all = cause_traits(&w->cause);
  return path_of("%s/findings/%s/%s/%s-%08x.json", f->out_folder,
                 safe_file_name(f->target->name).text, safe_file_name(folder.text).text,
                 all ? traits_text(all, "-").text : "contiguous",
                 (unsigned)case_hash(sig, &w->file.c));
}

static bool write_case(const findings *f, const case_file *file, const char *name, error *err) {
  json_auto_t *json = complete_case_json(f->executor, file);
  return json_write_file(name, json, err);
}

/* Sets the message, and returns false. A case that has no `name` yet is stored first. */
static bool report_target_bug(const findings *f, const witness *w, const char *name, error *err) {
  path kept;
  if (!name && f->out_folder) {
    kept = path_of("%s/errors/%s.json", f->out_folder, safe_file_name(f->target->name).text);
    if (!write_case(f, &w->file, kept.text, err)) return false;
    name = kept.text;
  }
  return explain_target_bug(f->target, &w->outcome, name, err);
}

bool findings_learn(findings *f, const case_file *file, const char *name, error *err) {
  for (int v = 0; v < f->target->variant_count; v++) {
    AUTO_WITNESS w;
    const double timeout = file->expect[v] == VERDICT_HANG ? REPEAT_HANG_SECONDS : 0;
    const bool fails = witness_begin(f->executor, file, v, 0, timeout, &w);
    if (w.outcome.target_bug) return report_target_bug(f, &w, name, err);
    f->fixed += is_failure(file->expect[v]) && w.outcome.verdict == VERDICT_OK &&
                shows_it_is_fixed(file, v, &w.outcome);
    if (!fails) continue;
    const outcome as_stored = w.outcome;
    witness_reduce(f->executor, &w);
    const bool expected = is_expected_failure(file, v, &as_stored);
    if (expected) {
      cause *known = LIST_PUSH(f->expected, f->expected_count);
      *known = w.cause;
      known->covers_callees = !file->library_frames;
      /* Expect the symptom that the file names, if it covers the one seen. A file that names none
       * covers every symptom of its kind. */
      if (symptom_covers(file->symptoms[v], known->symptom)) known->symptom = file->symptoms[v];
    }
    /* The entry names the corpus file, so it describes that case and not the reduced one. */
    w.file.c = file->c;
    w.outcome = as_stored;
    add_entry(f, &w, name, expected);
  }
  return true;
}

/* Puts more and more of the history before the case, which may fail only after those. */
static bool begin_with_history(findings *f, const sighting *s, double timeout, witness *w) {
  case_file file = {.target = f->target, .c = s->c};
  bool fails = witness_begin(f->executor, &file, s->variant, s->outcome.pass, timeout, w);
  for (int count = 1; !fails && file.before_count < s->history_count; count *= 8) {
    file.before_count = count < s->history_count ? count : s->history_count;
    file.before = (test_case *)s->history + s->history_count - file.before_count;
    witness_free(w);
    fails = witness_begin(f->executor, &file, s->variant, s->outcome.pass, timeout, w);
  }
  return fails;
}

static double timeout_for(const findings *f, const witness *w) {
  for (int i = 0; i < f->entry_count && w->outcome.verdict == VERDICT_HANG; i++) {
    const cause *earlier = &f->entries[i].witness.cause;
    if (f->entries[i].known ? explains(earlier, &w->cause) : same_key(earlier, &w->cause))
      return REPEAT_HANG_SECONDS;
  }
  return 0;
}

static sighting_kind record(findings *f, witness *w, uint64_t after_cases, error *err) {
  witness_reduce(f->executor, w);
  const cause reduced = w->cause;
  if (was_seen(f, &reduced)) return SIGHTING_REPEAT;
  if (witness_is_outside_contract(w)) {
    f->outside = w->outcome;
    return SIGHTING_OUTSIDE;
  }
  if (w->outcome.verdict == VERDICT_HANG && timeout_for(f, w) == 0 && f->triage_ends > 0 &&
      seconds_now() + f->executor->timeout > f->triage_ends) {
    f->suspects_hang = true;
    note_seen(f, &reduced);
    return SIGHTING_REPEAT;
  }
  if (!witness_shrink(f->executor, w, timeout_for(f, w))) return SIGHTING_UNCONFIRMED;
  note_seen(f, &reduced);
  note_seen(f, &w->cause);
  if (find_entry(f, &w->cause, true)) return SIGHTING_FIRST;

  const path name = f->out_folder ? witness_path(f, w) : path_of("%s", "");
  if (f->out_folder && !write_case(f, &w->file, name.text, err)) return SIGHTING_ERROR;
  const bool known = is_known(f, &w->cause) || is_known(f, &reduced);
  finding_entry *from_corpus = find_entry(f, &w->cause, false);
  const bool replaces = from_corpus && from_corpus->known == known && !from_corpus->superseded;
  if (replaces) from_corpus->superseded = true;
  finding_entry *added = add_entry(f, w, name.text, known);
  added->found_after = f->earlier_cases + after_cases;
  const misreadings found = find_misreadings(f->executor, w);
  added->misreadings = misreading_kinds(&found);
  if (replaces) added->superseded = false;
  return SIGHTING_FIRST;
}

static sighting_kind investigate(findings *f, const sighting *s, bool *tainted, error *err) {
  AUTO_WITNESS w;
  const double timeout = s->outcome.verdict == VERDICT_HANG ? 4 * HANG_PROBE_SECONDS : 0;
  const bool fails = begin_with_history(f, s, timeout, &w);
  *tainted = !fails || w.file.before_count > 0 || w.outcome.verdict == VERDICT_HANG;
  if (w.outcome.target_bug) {
    report_target_bug(f, &w, NULL, err);
    return SIGHTING_ERROR;
  }
  const sighting_kind kind = fails ? record(f, &w, s->after_cases, err) : SIGHTING_UNCONFIRMED;
  /* A slow call is no failure, and nor is one that proved unstable. */
  f->unconfirmed += kind == SIGHTING_UNCONFIRMED && s->outcome.verdict != VERDICT_HANG &&
                    w.outcome.verdict != VERDICT_UNSTABLE && !w.outcome.excused;
  return kind;
}

sighting_kind findings_investigate(findings *f, const sighting *s, bool *tainted, error *err) {
  executor *ex = f->executor;
  *tainted = true;
  if (f->vetted != f->target && is_outside_contract(ex, f->target, s->variant, &f->outside))
    return SIGHTING_OUTSIDE;
  f->vetted = f->target;
  outcome_clear(&f->outside);
  if (f->triage_seconds > 0) ex->deadline = fmin(seconds_now() + f->triage_seconds, f->triage_ends);
  const sighting_kind kind = investigate(f, s, tainted, err);
  ex->deadline = 0;
  return kind;
}
