/* The plan of a Python reproducer: what the generator cannot know from the case. It is JSON, and
 * comes from a Python target's worker (layoutfuzz/_repro/script.py), or is made here for a C
 * target.
 *
 *   preamble    imports and definitions
 *   promise_checker  code that makes an operator raise if its fake kernel has other strides
 *   stray_checker    code that makes an emulated kernel raise if it reaches outside a tensor
 *   before_expected, before_actual  statements for before those two calls of run()
 *   taken       the names that the script cannot use for variables of its own
 *   arguments   the parameters of run(), each an object:
 *                 name       its variable
 *                 operand    the index of a tensor, or else
 *                 scalar     the name of a scalar in the signature
 *                 framework  "numpy", say
 *                 tensor     the form that makes it of {values}, {dtype} and {shape}
 *                 dtypes     the framework's text for each of our dtypes
 *                 compared   its contents after the call are a result
 *   body        the statements of run()
 *   reference_body  if there is a reference, those of run_reference(), which gives what is expected
 *   results     the expressions that run() returns, before the compared arguments
 *   has_texts   some results are strings
 *   has_bytes   some results are bytes
 *   count_varies  the number of results may differ, as a gradient that is None is left out
 *   watch_all   look for modified inputs and stray writes, whatever the verdict
 *   frameworks  the forms of each framework; see builtin_forms() for the keys
 *
 * A form is Python text with {fields}, which repro_python.c fills in. */
#ifndef FUZZ_EXPLAIN_REPRO_PLAN_H
#define FUZZ_EXPLAIN_REPRO_PLAN_H

#include "fuzz/explain/explain.h"

/* Each is NULL on error. */
json_t *plan_from_worker(executor *ex, const witness *found, error *err);
json_t *plan_with_blank(const witness *found, const char *framework, bool plain, error *err);

/* For NumPy and PyTorch, whose scripts need no Python to be written. NULL for any other. */
json_t *builtin_forms(const char *framework);

/* Adds an unused variable name to `taken`, and returns it. */
json_t *take_name(json_t *taken, const char *stem, const char *suffix);

#endif
