static void packed(PACKED) {
  for (int64_t k = 0; k < m * n; k++) y[k] = x[k];
}

static void strided(STRIDED) {
  ROWS(i) {
    TERMS(j) { AT(y, i, j) = store(VALUE(load(AT(x, i, j)))); }
  }
}
