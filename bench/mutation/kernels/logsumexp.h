static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n) {
    number top = load(x[0]), sum;
    for (int64_t j = 1; j < n; j++)
      if (load(x[j]) > top) top = load(x[j]);
    SUM_IN_LANES(sum, exponential(load(x[j]) - top));
    y[i] = store(top + logarithm(sum));
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number top = LOWEST(), sum = ZERO();
    TERMS(j) {
      const number value = load(AT(x, i, j));
      if (value > top) top = value;
    }
    TERMS(j) { sum = ACCUMULATOR(sum + exponential(VALUE(load(AT(x, i, j))) - top)); }
    AT(y, i, 0) = store(top + logarithm(sum));
  }
}
