/* A target's pool: the engines' inputs, kept from run to run in OUT/inputs/TARGET. Each is a file
 * named by its content, so any number of runs can add to a pool at once. */
#ifndef FUZZ_CORPUS_POOL_H
#define FUZZ_CORPUS_POOL_H

#include "fuzz/case/case_file.h"
#include "fuzz/generate/encode.h"
#include "support/files.h"

enum { MOST_POOLED = 4096 };

#define POOLS_NAME "inputs" /* in the output folder */

path pool_folder(const char *out_folder, const char *target_name);

/* False if the file is gone or empty. Bytes that no decoder would read are left out. */
bool input_read(const char *name, engine_input *input);

bool pool_has(const char *pool, const engine_input *input);
bool pool_add(const char *pool, const engine_input *input, error *err);

/* Drops the oldest beyond MOST_POOLED: what an engine finds first, it soon finds again. */
void pool_trim(const char *pool);

/* Whether `fuzz` has written there. Otherwise a folder is taken for a corpus. */
bool is_output_folder(const char *folder);

/* The target's inputs in an output folder. */
string_list list_inputs(const char *out_folder, const target *t);

/* False if the file holds no input. */
bool decode_input(const char *name, const target *t, engine_input *input, case_file *file);

#endif
