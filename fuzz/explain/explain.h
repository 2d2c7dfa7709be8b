/* All that is known of a failure, as JSON that the terminal and the reports draw from.
 * docs/triage.md lists the keys. */
#ifndef FUZZ_EXPLAIN_EXPLAIN_H
#define FUZZ_EXPLAIN_EXPLAIN_H

#include "fuzz/explain/json_lists.h"
#include "fuzz/triage/witness.h"

/* `shown` is the case as it was given, and `reduced` what is left of it. They may be one. */
json_t *explain_json(executor *runner, const witness *shown, const witness *reduced);

/* The verdict, operands, traits, cause and detail only, for which nothing is run. */
json_t *witness_json(const witness *failure);

/* The keys of an explanation that tell of the oracle and the values, with their labels on the
 * screen and in a report. The last key is NULL. */
typedef struct {
  const char *key, *label, *title;
} circumstance;
extern const circumstance CIRCUMSTANCES[];

/* The whole screen, or the few lines that a list of findings has room for. */
void print_explanation(FILE *to, const json_t *explanation);
void print_explanation_briefly(FILE *to, const json_t *explanation);

enum { SCREEN_WIDTH = 100 };

/* Prints a label and its text, wrapped at `width`. Control characters are shown, not sent to the
 * terminal. */
void print_wrapped(FILE *to, size_t width, const char *label, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define print_field(to, ...) print_wrapped(to, SCREEN_WIDTH, __VA_ARGS__)

/* On one line, so that it can be pasted. */
#define print_command(to, ...) print_wrapped(to, SIZE_MAX, __VA_ARGS__)

#endif
