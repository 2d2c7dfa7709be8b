/* How each style of values has fared. One on which a kernel mostly cannot be judged, as when it
 * overflows on large integers, is tried only now and then, so that the cases go to the others. */
#ifndef FUZZ_ENGINE_STYLE_RECORD_H
#define FUZZ_ENGINE_STYLE_RECORD_H

#include "oracle/model/case.h"

typedef struct {
  uint32_t tried[STYLE_COUNT], judged[STYLE_COUNT];
} style_record;

void note_style(style_record *record, value_style style, bool judged);

/* The case's own style, or the grid in its place. */
value_style worthwhile_style(const style_record *record, const test_case *c);

#endif
