/* The command `survey`. */
#include "fuzz/campaign/survey.h"

#include "fuzz/cli/commands.h"

#include <inttypes.h>
#include <string.h>

static void print_table(json_t *table) {
  json_t *cells;
  const char *name;
  int width = 0;
  traits shown = 0;
  bool any_starred = false;
  json_object_foreach(table, name, cells) {
    width = (int)max64(width, (int64_t)strlen(name));
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      shown |= (traits)(json_object_get(cells, TRAIT_NAMES[bit]) != NULL) << bit;
  }
  printf("  %*s", width, "");
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (shown >> bit & 1) printf(shown >> bit > 1 ? "  %-8s" : "  %s", TRAIT_NAMES[bit]);
  json_object_foreach(table, name, cells) {
    printf("\n  %-*s", width, name);
    for (int bit = 0; bit < TRAIT_COUNT; bit++) {
      const char *cell = text_at(cells, TRAIT_NAMES[bit]);
      any_starred |= text_ends_with(cell, "*");
      if (shown >> bit & 1)
        printf("  %-*s", shown >> bit > 1 ? (int)max64(8, (int64_t)strlen(TRAIT_NAMES[bit])) : 0,
               *cell ? cell : "-");
    }
  }
  printf("\n  (-: not allowed, or not possible%s)\n",
         any_starred ? "; *: only together with another trait or operand" : "");
}

static void print_survey(const json_t *json) {
  const char *clauses = text_at(json, "where");
  const int64_t cases = json_integer_value(json_object_get(json, "checked_on"));
  printf("%s, variant %s\n", text_at(json, "target"), text_at(json, "variant"));
  print_table(json_object_get(json, "table"));
  if (*clauses) printf("  where %s\n", clauses);
  if (json_is_true(json_object_get(json, "fails_when_contiguous")))
    puts("  It also fails with contiguous operands, which no clause on layouts rules out.\n");
  else if (!json_is_true(json_object_get(json, "holds")))
    puts("  It still fails under that clause; `fuzz` shows how.\n");
  else
    printf("  %s, it passed %" PRId64 " cases.\n\n", *clauses ? "With that clause" : "As declared",
           cases);
}

int run_survey(const options *o, campaign *job, error *err) {
  json_t *surveys = json_array();
  bool ran = true;
  for (int i = 0; ran && i < job->chosen.count; i++) {
    const size_t first = json_array_size(surveys);
    ran = campaign_survey(job, job->chosen.items[i], surveys, err);
    for (size_t n = first; !o->json && n < json_array_size(surveys); n++)
      print_survey(json_array_get(surveys, n));
    fflush(stdout);
  }
  if (ran && o->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "surveys", surveys));
  json_decref(surveys);
  return ran ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
