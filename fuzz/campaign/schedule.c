/* Each target gets an equal share of the time that is left, so what one does not use goes to those
 * after it. One that overruns costs the others at most half of their share. */
#include "fuzz/campaign/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WITH_VARIATIONS = 5 }; /* times as long as by itself, where each target has its own time */

/* An example with many tensors has the parts NAME, NAME#2 and so on, which share operands. */
static bool are_parts_of_one_example(const target *a, const target *b) {
  const char *mark = strrchr(b->name, '#');
  const size_t stem = mark ? (size_t)(mark - b->name) : 0;
  return a->by_example && b->by_example && stem && strncmp(a->name, b->name, stem) == 0 &&
         (!a->name[stem] || a->name[stem] == '#') && a->line == b->line;
}

static bool has_known_cases(const case_list *known, const target *t) {
  for (int i = 0; i < known->count; i++)
    if (is_same_example(known->items[i].file.target, t)) return true;
  return false;
}

/* Among related targets, those with cases in the corpus go first, so that their faults count as
 * known for the others too. The caller frees the list. */
static const target **order_targets(const schedule *plan) {
  const selection *targets = plan->targets;
  const target **order = must(calloc((size_t)targets->count + 1, sizeof(target *))), **end = order;
  for (int first = 1; first >= 0; first--)
    for (int i = 0; i < targets->count; i++)
      if ((plan->all_related && has_known_cases(plan->known, targets->items[i])) == first)
        *end++ = targets->items[i];
  return order;
}

bool schedule_run(const schedule *plan, string_list *not_reached, error *err) {
  const int count = plan->targets->count;
  AUTO_FREE const target **order = order_targets(plan);
  related_causes related = {0};
  double seconds_left = plan->seconds;
  bool ran = true;
  for (int i = 0; ran && i < count; i++) {
    turn next = {order[i], plan->seconds_each * (order[i]->explores ? WITH_VARIATIONS : 1),
                 plan->cases, &related};
    if (i > 0 && *plan->interrupted) {
      list_add(not_reached, next.target->name);
      continue;
    }
    if (next.seconds == 0)
      next.seconds = fmax(seconds_left / (count - i), plan->seconds / count / 2);
    if (plan->cases_an_operand)
      next.cases = plan->cases_an_operand * (uint64_t)next.target->sig.varied_count;
    if (i > 0 && !plan->all_related && !are_parts_of_one_example(order[i - 1], order[i]))
      related.count = 0;
    double used = 0;
    ran = plan->take_turn(plan->context, &next, &used, err);
    seconds_left -= used;
  }
  free(related.items);
  return ran;
}
