static void packed(PACKED) {
  for (int64_t k = 0; k < m * n; k++) y[k] = load(x[k]) > 0 ? x[k] : store(0);
}

static void strided(STRIDED) {
  ROWS(i) {
    TERMS(j) {
      const number value = VALUE(load(AT(x, i, j)));
      AT(y, i, j) = store(value > ZERO() ? value : ZERO());
    }
  }
}
