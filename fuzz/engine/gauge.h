/* Measures what cases cover. The code under test is built without optimisation and with a counter
 * on every edge, so cases that take the same edges reach the same lines and branches. */
#ifndef FUZZ_ENGINE_GAUGE_H
#define FUZZ_ENGINE_GAUGE_H

#include "fuzz/engine/coverage/edge_map.h"
#include "fuzz/engine/scratch_folder.h"
#include "fuzz/worker/client.h"

typedef struct {
  scratch_folder scratch;
  edge_map *map;
  uint8_t *seen_edges;      /* for each, a bit for each order of magnitude of its hits */
  uint8_t *seen_layouts;    /* for each operand and set of traits */
  bool has_hung;            /* after which other calls are given less time */
  string_list instrumented; /* of the program's modules */
} gauge;

/* Whether any of the sources is compiled here. None stands for the built-in targets. */
bool can_measure(const string_list *sources);

/* Takes the place of program_prepare(). Close it even if this fails. */
bool gauge_open(gauge *g, program *p, const string_list *sources, const string_list *flags,
                error *err);

void gauge_close(gauge *g);

/* Starts on another set of cases. The lines that were reached are not forgotten. */
void gauge_forget(gauge *g);

typedef struct {
  bool adds;  /* an edge, a number of turns or an operand's traits that the set lacked */
  bool fails; /* in some variant */
} reading;

reading gauge_run(gauge *g, client *c, const case_file *file);

/* What llvm-cov says of all that has run: "file", "lines", "reached" and "missed" for each file. */
json_t *gauge_lines(const gauge *g, error *err);

#endif
