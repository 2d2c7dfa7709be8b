#include "fuzz/explain/repro.h"

#include <math.h>
#include <stdlib.h>

bool fetch_inputs(executor *c, const witness *w, int n, case_values *values, error *err) {
  const case_file alone = {.target = w->file.target, .c = *nth_call(w, n)};
  outcome out;
  executor_judge(c, &alone, (query){.variant = NONE, .values = values}, &out);
  return (values->has_inputs && out.verdict == VERDICT_OK) ||
         FAIL(err, "the case has no inputs: %s", out.detail);
}

void write_comment(FILE *to, const char *opener, const char *text) {
  fprintf(to, "%s ", opener);
  for (; *text; text++) {
    const unsigned char c = (unsigned char)*text;
    fputc(c < ' ' || c == 0x7f ? ' ' : c, to);
    /* In C a backslash, or the trigraph for one, joins the next line to this. */
    if (!text[1] && (c == '\\' || c == '/' || c <= ' ')) fputs(" #", to);
  }
  fputc('\n', to);
}

void write_heading(FILE *to, const char *opener, const witness *w) {
  const target *t = w->file.target;
  /* Two lines of ours come first, as Python takes an encoding from those. */
  write_comment(to, opener,
                "Runs a kernel on one memory layout and on contiguous copies of the same values.");
  write_comment(to, opener, "It fails while the two disagree.");
  write_comment(to, opener,
                path_of("%s, variant %s: %s", t->name, t->variants[w->cause.variant].name,
                        VERDICT_NAMES[w->outcome.verdict])
                    .text);
  if (w->outcome.detail[0]) write_comment(to, opener, w->outcome.detail);
}

char *repro_of_python_target(executor *c, const witness *w, error *err) {
  char *body = NULL, *text = NULL;
  outcome out;
  const tolerance allowed = repro_tolerance(w);
  const script_order order = {w->outcome.verdict, w->outcome.plain, allowed.relative,
                              allowed.absolute};
  executor_judge(c, &w->file, (query){.script = &body, .order = order}, &out);
  if (!body) {
    error_set(err, "the reproducer could not be written: %s\n%s", out.detail, c->last_output);
    return NULL;
  }
  size_t size;
  FILE *to = must(open_memstream(&text, &size));
  write_heading(to, "#", w);
  fputs(body, to);
  fclose(to);
  free(body);
  return text;
}

tolerance repro_tolerance(const witness *w) {
  const target *t = w->file.target;
  if (w->outcome.slight_error == 0)
    return (tolerance){.of_largest = usual_tolerance(t, &w->file.c)};
  /* The error is above the distance that is allowed, so half of each lets it show. */
  const double roundoff = DTYPES[w->file.c.tensors[w->outcome.operand].type].roundoff;
  return (tolerance){.relative = (has_own_tolerance(t) ? t->rtol : FEW_ROUNDINGS * roundoff) / 2,
                     .absolute = w->outcome.slight_error / 2.1};
}

bool plain_twin(const witness *w, const test_case *c, test_case *plain) {
  return w->outcome.plain.page_aligned &&
         case_in_plain_forms(&w->file.target->sig, c, &w->outcome.plain, plain);
}
