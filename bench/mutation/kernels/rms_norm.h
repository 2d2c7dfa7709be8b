static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n, y += n) {
    number squares;
    SUM_IN_LANES(squares, load(x[j]) * load(x[j]));
    const number scale = 1 / square_root(squares / (number)n + (number)1e-6);
    for (int64_t j = 0; j < n; j++) y[j] = store(load(x[j]) * scale * load(w[j]));
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number squares = ZERO();
    TERMS(j) {
      const number value = VALUE(load(AT(x, i, j)));
      squares = ACCUMULATOR(squares + value * value);
    }
    const number root = square_root(squares / COUNT(n) + CONSTANT(1e-6));
    TERMS(j) { AT(y, i, j) = store(VALUE(load(AT(x, i, j))) / root * VALUE(load(AT(w, 0, j)))); }
  }
}
