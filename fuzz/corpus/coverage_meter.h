/* Measures what cases cover. The code under test is built without optimisation and with a counter
 * on every edge, so cases that take the same edges reach the same lines and branches. */
#ifndef FUZZ_CORPUS_COVERAGE_METER_H
#define FUZZ_CORPUS_COVERAGE_METER_H

#include "fuzz/corpus/edge_map.h"
#include "fuzz/source/program.h"
#include "fuzz/worker/executor.h"
#include "support/scratch_folder.h"

typedef struct {
  scratch_folder scratch;
  edge_map *map;
  uint8_t *seen_edges;        /* for each, a bit for each order of magnitude of its hits */
  uint8_t *seen_layouts;      /* for each operand and set of traits */
  bool has_hung;              /* after which other calls are given less time */
  const string_list *modules; /* that are measured */
  bool is_built_in;
} coverage_meter;

/* For a program built as BUILD_COVERAGE, before it starts. Close it even if this fails. */
bool meter_open(coverage_meter *meter, program *p, error *err);

void meter_close(coverage_meter *meter);

/* Starts on another set of cases. The lines that were reached are not forgotten. */
void meter_forget(coverage_meter *meter);

typedef struct {
  bool adds;  /* an edge, a loop's rough count or an operand's traits that the set lacked */
  bool fails; /* in some variant */
} reading;

reading meter_run(coverage_meter *meter, executor *ex, const case_file *file);

/* What llvm-cov says of all that has run: "file", "lines", "reached" and "missed" for each file. */
json_t *meter_lines(const coverage_meter *meter, error *err);

#endif
