#include "fuzz/engine/style_record.h"

enum { LEAST_TRIED = 12, MOST_TRIED = 1 << 12, RETRY_ONE_IN = 32 };

void note_style(style_record *record, value_style style, bool judged) {
  if (record->tried[style] >= MOST_TRIED) {
    record->tried[style] /= 2;
    record->judged[style] /= 2;
  }
  record->tried[style]++;
  record->judged[style] += judged;
}

static double judged_share(const style_record *record, value_style style) {
  return (double)record->judged[style] / (double)max64(record->tried[style], 1);
}

value_style worthwhile_style(const style_record *record, const test_case *c) {
  if (record->tried[c->style] < LEAST_TRIED) return c->style;
  /* The chance to keep it is the square of its judged share over the grid's. */
  const double own = judged_share(record, c->style), grid = judged_share(record, STYLE_GRID);
  const double kept = own >= grid ? 1 : own * own / (grid * grid);
  const double draw = (double)(mix64(c->seed) % RETRY_ONE_IN) / RETRY_ONE_IN;
  return draw <= kept ? c->style : STYLE_GRID;
}
