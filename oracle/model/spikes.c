#include "oracle/model/spikes.h"

spike_pattern spike_pattern_of(const case_tensor *t, uint64_t key) {
  const layout *l = &t->layout;
  spike_pattern p = {key, max64(layout_count(l), 1), DTYPES[t->type].parts, 0};
  rng r = {key};
  const int64_t form = rng_below(&r, 4);
  if (l->rank > 1 && form > 0) {
    int dim = (int)rng_below(&r, l->rank);
    for (int d = 0; d < l->rank && form > 1; d++)
      if (l->shape[d] >= l->shape[dim]) dim = d;
    p.length = max64(l->shape[dim], 1);
    for (int d = dim + 1; d < l->rank; d++) p.step *= max64(l->shape[d], 1);
  }
  p.spacing = max64(2 * p.length >> rng_below(&r, 5), 4);
  return p;
}

bool is_spike(const spike_pattern *p, int64_t number) {
  const int64_t n = p->length, place = number / p->step % n;
  const uint64_t line = hash_add(~p->key, (uint64_t)(number - place * p->step));
  const int64_t places[] = {0, n - 1, n - 1, n / 2, (int64_t)((line >> 8) % (uint64_t)n)};
  return place == places[min64((int64_t)(line % 8), 4)] ||
         hash_add(p->key, (uint64_t)number) % (uint64_t)p->spacing == 0;
}
