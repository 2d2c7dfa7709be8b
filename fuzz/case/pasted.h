/* Layouts as people paste them from PyTorch and NumPy. */
#ifndef FUZZ_CASE_PASTED_H
#define FUZZ_CASE_PASTED_H

#include "support/json.h"

/* In pasted_names.c. Gives the keys and dtypes of a case the format's own names. One that is
 * unknown stays, for the reader to complain of. False if a name is ambiguous, or given twice. */
bool use_own_names(json_t *json, error *err);

/* In pasted_syntax.c. For text that Jansson has turned down: says why, and where it is a habit of
 * Python or of typing, shows the line as it should be. */
void explain_syntax(const char *text, size_t size, const json_error_t *syntax, error *err);

#endif
