#include "fuzz/engine/tally.h"

#include <stdatomic.h>
#include <string.h>

/* Past so many texts that differ only in their numbers, the first stands for the rest. */
enum { MOST_ALIKE = 3 };

static void count_reason(reason_counts *reasons, const char *text, uint64_t cases) {
  for (int i = 0; i < reasons->count; i++) {
    if (strncmp(reasons->items[i].text, text, REASON_BYTES - 1) != 0) continue;
    reasons->items[i].cases += cases;
    return;
  }
  const uint64_t wording = hash_less_numbers(text);
  int place = reasons->count, first_alike = NONE, alike = 0;
  for (int i = reasons->count - 1; i >= 0; i--) {
    if (reasons->items[i].wording != wording) continue;
    first_alike = i;
    alike++;
  }
  if (alike >= MOST_ALIKE || (alike && place >= MAX_REASONS - 1)) place = first_alike;
  if (place == MAX_REASONS) place--;
  reasons->items[place].cases += cases;
  if (place < reasons->count) return;
  reasons->items[place].wording = wording;
  PRINT_TO(reasons->items[place].text, "%s", place == MAX_REASONS - 1 ? "other reasons" : text);
  atomic_signal_fence(memory_order_release); /* the supervisor may be reading */
  reasons->count++;
}

void tally_skip(tally *t, const char *reason) {
  t->skipped++;
  count_reason(&t->skipped_because, reason, 1);
}

void tally_unstable(tally *t, const char *reason) {
  t->unstable++;
  count_reason(&t->unstable_because, reason, 1);
}

static void add_reasons(reason_counts *sum, const reason_counts *part) {
  for (int i = 0; i < part->count; i++)
    count_reason(sum, part->items[i].text, part->items[i].cases);
}

void tally_add(tally *sum, const tally *part) {
  sum->cases += part->cases;
  sum->skipped += part->skipped;
  sum->unstable += part->unstable;
  sum->empty += part->empty;
  sum->digest += part->digest;
  for (int v = 0; v < MAX_VARIANTS; v++) sum->judged_by_variant[v] += part->judged_by_variant[v];
  for (int i = 0; i < MAX_TENSORS; i++) {
    for (int t = 0; t < TRAIT_COUNT; t++) sum->tried.exercised[i][t] += part->tried.exercised[i][t];
    for (int v = 0; v < MAX_VARIANTS; v++) sum->tried.passed[v][i] |= part->tried.passed[v][i];
  }
  for (int i = 0; i < MAX_RANGE_ENDS; i++) sum->reached[i] |= part->reached[i];
  add_reasons(&sum->skipped_because, &part->skipped_because);
  add_reasons(&sum->unstable_because, &part->unstable_because);
}

void tally_add_by_name(tally *sum, const signature *own, const tally *part,
                       const signature *other) {
  tally renumbered = *part;
  renumbered.tried = (trait_tally){0};
  for (int from = 0; from < other->operand_count; from++) {
    const int to = signature_operand(own, other->operands[from].name);
    if (to == NONE) continue;
    memcpy(renumbered.tried.exercised[to], part->tried.exercised[from],
           sizeof *part->tried.exercised);
    for (int v = 0; v < MAX_VARIANTS; v++)
      renumbered.tried.passed[v][to] = part->tried.passed[v][from];
  }
  tally_add(sum, &renumbered);
}

static bool reasons_are_sound(const reason_counts *reasons) {
  bool sound = reasons->count >= 0 && reasons->count <= MAX_REASONS;
  for (int i = 0; sound && i < MAX_REASONS; i++)
    sound =
        reasons->items[i].cases < MOST_COUNTED && memchr(reasons->items[i].text, 0, REASON_BYTES);
  return sound;
}

bool tally_is_sound(const tally *t) {
  /* The worker may count on while the copy is made, so the counts are not held to one another. */
  bool sound = (t->cases | t->skipped | t->unstable | t->empty) < MOST_COUNTED;
  for (int v = 0; v < MAX_VARIANTS; v++) sound &= t->judged_by_variant[v] < MOST_COUNTED;
  for (int i = 0; i < MAX_TENSORS; i++)
    for (int bit = 0; bit < TRAIT_COUNT; bit++) sound &= t->tried.exercised[i][bit] < MOST_COUNTED;
  for (int i = 0; i < MAX_RANGE_ENDS; i++) sound &= t->reached[i] <= 1;
  return sound && reasons_are_sound(&t->skipped_because) && reasons_are_sound(&t->unstable_because);
}
