/* Measures what cases cover. The code under test is built without optimisation and with a counter
 * on every edge, so cases that take the same edges reach the same lines and branches. */
#ifndef FUZZ_CORPUS_COVERAGE_METER_H
#define FUZZ_CORPUS_COVERAGE_METER_H

#include "fuzz/corpus/edge_map.h"
#include "fuzz/worker/executor.h"
#include "support/scratch_folder.h"

typedef struct {
  scratch_folder scratch;
  edge_map *map;
  uint8_t *seen_edges;      /* for each, a bit for each order of magnitude of its hits */
  uint8_t *seen_layouts;    /* for each operand and set of traits */
  bool has_hung;            /* after which other calls are given less time */
  string_list instrumented; /* of the program's modules */
} coverage_meter;

/* Whether any of the sources is compiled here. None stands for the built-in targets. */
bool can_measure(const string_list *sources);

/* Takes the place of program_prepare(). Close it even if this fails. */
bool meter_open(coverage_meter *g, program *p, const string_list *sources, const string_list *flags,
                error *err);

void meter_close(coverage_meter *g);

/* Starts on another set of cases. The lines that were reached are not forgotten. */
void meter_forget(coverage_meter *g);

typedef struct {
  bool adds;  /* an edge, a number of turns or an operand's traits that the set lacked */
  bool fails; /* in some variant */
} reading;

reading meter_run(coverage_meter *g, executor *c, const case_file *file);

/* What llvm-cov says of all that has run: "file", "lines", "reached" and "missed" for each file. */
json_t *meter_lines(const coverage_meter *g, error *err);

#endif
