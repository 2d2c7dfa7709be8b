/* Asks a source for variations of an example. See target.can_vary.
 *
 * A request is JSON. It has "target", the number of an example or of one of its variations; "keep",
 * the number of targets that are still in use; and "want":
 *   "explore"  those worth fuzzing, given a "seed", "seconds", and "cases" if there is a limit.
 *              With "own_size_only", just a large example as it was given
 *   "smaller"  those a step nearer to the smallest, the smallest first, given "seconds"
 *   "case"     the one that a case file is of, given its "variation" and its "tensors"
 * The reply lists them under "targets", each with its "number", or has an "error". */
#ifndef FUZZ_WORKER_VARIATIONS_H
#define FUZZ_WORKER_VARIATIONS_H

#include "fuzz/worker/executor.h"

/* Takes the request's reference. The caller releases the reply. */
json_t *ask_for_variations(executor *ex, const target *of, const char *want, json_t *request);

/* The target that an entry of a reply's "targets" stands for. */
const target *variation_named(const executor *ex, const json_t *entry);

/* Frees the variations after the first `count`. */
void forget_variations(executor *ex, int count);

/* As case_from_json(), for a case of a listed target or of one of its variations. On failure,
 * `*is_of_another` tells whether the case is of an example that has only its name in common. */
bool case_of_example(executor *ex, const json_t *json, const target *listed, case_file *file,
                     bool *is_of_another, error *err);

#endif
