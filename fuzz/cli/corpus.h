/* The parts of the command `corpus`. */
#ifndef FUZZ_CLI_CORPUS_H
#define FUZZ_CLI_CORPUS_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/corpus/coverage_meter.h"

/* `g` is NULL for a merge of code that cannot be measured. */
bool corpus_merge(campaign *w, coverage_meter *g, error *err);
bool corpus_prune(campaign *w, coverage_meter *g, error *err);
bool corpus_coverage(campaign *w, coverage_meter *g, error *err);

/* Whether `fuzz` has written there. Otherwise a folder is taken for a corpus. */
bool is_output_folder(const char *folder);

/* The target's engine inputs in an output folder. */
string_list list_inputs(const char *out_folder, const target *t);

/* False if the file holds no input. */
bool decode_input(const char *name, const target *t, engine_input *input, case_file *file);

#endif
