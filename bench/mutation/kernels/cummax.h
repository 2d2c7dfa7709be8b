static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n, y += n) {
    y[0] = x[0];
    for (int64_t j = 1; j < n; j++) y[j] = load(x[j]) > load(y[j - 1]) ? x[j] : y[j - 1];
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number top = LOWEST();
    TERMS(j) {
      const number value = TERM(VALUE(load(AT(x, i, j))), top);
      if (value > top) top = value;
      AT(y, i, j) = store(top);
    }
  }
}
