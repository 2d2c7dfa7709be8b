/* The command `survey`: shows which layouts each operand can take. */
#include "fuzz/cli/commands.h"

#include <string.h>

static void print_table(json_t *table) {
  int width = 0;
  traits shown = 0;
  bool any_starred = false;
  EACH_MEMBER(name, cells, table) {
    width = (int)max64(width, (int64_t)strlen(name));
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      shown |= (traits)(json_object_get(cells, TRAIT_NAMES[bit]) != NULL) << bit;
  }
  printf("  %*s", width, "");
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (shown >> bit & 1) printf(shown >> bit > 1 ? "  %-8s" : "  %s", TRAIT_NAMES[bit]);
  EACH_MEMBER(name, cells, table) {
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
  printf("%s, variant %s\n", text_at(json, "target"), text_at(json, "variant"));
  print_table(json_object_get(json, "table"));
  if (*clauses) printf("  where %s\n", clauses);
  const long long skipped = integer_at(json, "skipped");
  if (flag_at(json, "fails_when_contiguous"))
    puts("  It also fails with contiguous operands, which no clause on layouts rules out.");
  else if (!flag_at(json, "holds"))
    printf("  It still fails %s; `fuzz` shows how.\n",
           *clauses ? "under that clause" : "as declared");
  else
    printf("  %s, it passed %lld cases.\n", *clauses ? "With that clause" : "As declared",
           integer_at(json, "checked_on"));
  /* A few cases are skipped for their values, under any contract. */
  if (flag_at(json, "holds") && skipped > integer_at(json, "checked_on") / 20)
    printf("  Of those, %lld were skipped.\n", skipped);
  EACH_ITEM(note, json_object_get(json, "notes")) printf("  %s\n", json_string_value(note));
  puts("");
}

int run_survey(const options *o, campaign *job, error *err) {
  json_auto_t *surveys = json_array();
  for (int i = 0; i < job->chosen.count; i++) {
    const size_t printed = json_array_size(surveys);
    const bool ran = campaign_survey(job, job->chosen.items[i], surveys, err);
    EACH_ITEM(survey, surveys) if (!o->json && survey_index >= printed) print_survey(survey);
    fflush(stdout);
    if (!ran) return EXIT_BAD_INPUT;
  }
  if (o->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "surveys", surveys));
  return EXIT_NOTHING_NEW;
}
