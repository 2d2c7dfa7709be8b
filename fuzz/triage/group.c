/* Sorts witnesses into findings: by key, and within a key by diagnosis. */
#include "fuzz/triage/findings.h"

#include <stdlib.h>

static int64_t complexity(const finding_entry *e) {
  const witness *w = &e->witness;
  /* Among equals, the traits that people meet most come first. */
  return (int64_t)e->known << 60 | (int64_t)cause_size(&w->cause) << 50 |
         (int64_t)cause_traits(&w->cause) << 32 | total_elements(&w->file.target->sig, &w->file.c);
}

static int by_complexity(const void *a, const void *b) {
  const int64_t left = complexity(*(const finding_entry *const *)a);
  const int64_t right = complexity(*(const finding_entry *const *)b);
  return (left > right) - (left < right);
}

/* Labels the witnesses of one key with as few misreadings as account for them. A witness that has
 * none is no proof of a second fault, so it goes with the commonest. */
static void label_key(const finding_entry **entries, int count, int first, int *labels) {
  const cause *key = &entries[first]->witness.cause;
  int commonest = NONE;
  for (;;) {
    int votes[MISREAD_COUNT] = {0}, best = 0;
    for (int i = first; i < count; i++)
      for (int m = 0; m < MISREAD_COUNT; m++)
        votes[m] += labels[i] == NONE && same_key(&entries[i]->witness.cause, key) &&
                    entries[i]->misreadings >> m & 1;
    for (int m = 0; m < MISREAD_COUNT; m++)
      if (votes[m] > votes[best]) best = m;
    if (commonest == NONE) commonest = best;
    for (int i = first; i < count; i++) {
      if (labels[i] != NONE || !same_key(&entries[i]->witness.cause, key)) continue;
      if (!votes[best]) labels[i] = commonest;
      if (entries[i]->misreadings >> best & 1) labels[i] = best;
    }
    if (!votes[best]) return;
  }
}

static bool has_key_of(const finding *group, const finding_entry *e) {
  return same_key(&group->witnesses[0]->witness.cause, &e->witness.cause);
}

/* Gives label 0 to the lowest-labelled finding of each key. The label is part of a finding's id,
 * which must be the same in a run in which no witness got a diagnosis. */
static void unlabel_first_of_each_key(finding *groups, int count) {
  for (finding *group = groups; group < groups + count; group++) {
    bool is_first = true;
    for (const finding *other = groups; other < groups + count; other++)
      is_first &= other->label >= group->label || !has_key_of(other, group->witnesses[0]);
    if (is_first) group->label = 0;
  }
}

finding *findings_group(const findings *f, int *count) {
  const size_t room = (size_t)f->entry_count + 1;
  AUTO_FREE const finding_entry **entries = must(calloc(room, sizeof(finding_entry *)));
  AUTO_FREE int *labels = must(calloc(room, sizeof *labels));
  int listed = 0;
  for (int i = 0; i < f->entry_count; i++) {
    labels[i] = NONE;
    if (!f->entries[i].superseded) entries[listed++] = &f->entries[i];
  }
  qsort(entries, (size_t)listed, sizeof(finding_entry *), by_complexity);

  finding *groups = must(calloc(room, sizeof *groups));
  *count = 0;
  for (int i = 0; i < listed; i++) {
    if (labels[i] == NONE) label_key(entries, listed, i, labels);
    /* An assertion and a segfault in one function are two faults. */
    if (entries[i]->witness.cause.symptom == SYMPTOM_ABORT) labels[i] = MISREAD_COUNT;
    finding *group = groups;
    while (group->count && !(group->label == labels[i] && has_key_of(group, entries[i]))) group++;
    *count += group->count == 0;
    group->label = labels[i];
    if (group->count < MOST_WITNESSES) group->witnesses[group->count++] = entries[i];
    const uint64_t after = entries[i]->found_after;
    if (after && (!group->found_after || after < group->found_after)) group->found_after = after;
  }
  unlabel_first_of_each_key(groups, *count);
  return groups;
}
