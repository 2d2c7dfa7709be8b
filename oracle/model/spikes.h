/* Places the "spikes" of a sparse tensor: its few numbers that are not zero. Stored cases rely on
 * these functions, so they never change. */
#ifndef ORACLE_MODEL_SPIKES_H
#define ORACLE_MODEL_SPIKES_H

#include "oracle/model/case.h"

/* The tensor is taken as lines along one dim, mostly its longest, or as one line. */
typedef struct {
  uint64_t key;
  int64_t length, step; /* of a line: its elements, and the numbers from one to the next */
  int64_t spacing;      /* the mean distance between the spikes that lie anywhere */
} spike_pattern;

spike_pattern spike_pattern_of(const case_tensor *t, uint64_t key);

/* Each line has one spike, often at an end, where loops go wrong. A few more lie anywhere.
 * `number` is row-major, and a complex element has two. */
bool is_spike(const spike_pattern *p, int64_t number);

#endif
