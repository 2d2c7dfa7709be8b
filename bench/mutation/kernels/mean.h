static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n) {
    number sum;
    SUM_IN_LANES(sum, load(x[j]));
    y[i] = store(sum * (1 / (number)n));
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number sum = ZERO();
    TERMS(j) { sum = ACCUMULATOR(sum + VALUE(load(AT(x, i, j)))); }
    AT(y, i, 0) = store(sum / COUNT(n));
  }
}
