/* What a judge keeps of values that come up again and again, found by a hash of their bits. An
 * example's broadcasts give few sets of inputs, and a kernel's few paths give few sets of results.
 */
#ifndef ORACLE_JUDGE_REPEATS_H
#define ORACLE_JUDGE_REPEATS_H

#include "oracle/model/value_set.h"

typedef struct repeat_table repeat_table;

/* Each function below takes NULL too, and then keeps nothing. */
repeat_table *repeats_new(void);
void repeats_free(repeat_table *r);

/* The oracle's results on the inputs with this hash, or NULL. */
const value_set *repeats_results(const repeat_table *r, uint64_t inputs);

/* Keeps them, if they are small. */
void repeats_keep_results(repeat_table *r, uint64_t inputs, const test_case *c, operand_set outputs,
                          const value_set *results);

/* Whether a recheck can be spared. `hash` is of the inputs and of both results. One
 * recheck can accept by chance, so it takes several in a row, and some are made after that too. */
bool repeats_excuse(repeat_table *r, uint64_t hash);

void repeats_note_recheck(repeat_table *r, uint64_t hash, bool was_accepted);

#endif
