/* The sigmoid approximation. */
static void packed(PACKED) {
  for (int64_t k = 0; k < m * n; k++) {
    const number value = load(x[k]);
    y[k] = store(value * (1 / (1 + exponential((number)-1.702 * value))));
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    TERMS(j) {
      const number value = VALUE(load(AT(x, i, j)));
      AT(y, i, j) = store(value / (CONSTANT(1) + exponential(CONSTANT(-1.702) * value)));
    }
  }
}
