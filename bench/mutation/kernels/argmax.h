/* Both paths give the first of several equal maxima. */
static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n) {
    int64_t best = 0;
    for (int64_t j = 1; j < n; j++)
      if (load(x[j]) > load(x[best])) best = j;
    y[i] = best;
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number top = LOWEST();
    int64_t best = 0;
    TERMS(j) {
      const number value = VALUE(load(AT(x, i, j)));
      if (value > top) {
        top = value;
        best = POSITION(j);
      }
    }
    AT(y, i, 0) = best;
  }
}
