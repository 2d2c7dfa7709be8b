static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n) {
    number top = load(x[0]);
    for (int64_t j = 1; j < n; j++)
      if (load(x[j]) > top) top = load(x[j]);
    y[i] = store(top);
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number top = LOWEST();
    TERMS(j) {
      const number value = VALUE(load(AT(x, i, j)));
      if (value > top) top = value;
    }
    AT(y, i, 0) = store(top);
  }
}
