static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n, y += n) {
    number sum, squares;
    SUM_IN_LANES(sum, load(x[j]));
    const number mean = sum / (number)n;
    SUM_IN_LANES(squares, (load(x[j]) - mean) * (load(x[j]) - mean));
    const number scale = 1 / square_root(squares / (number)n + (number)1e-5);
    for (int64_t j = 0; j < n; j++) y[j] = store((load(x[j]) - mean) * scale);
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number sum = ZERO(), squares = ZERO();
    TERMS(j) { sum = ACCUMULATOR(sum + VALUE(load(AT(x, i, j)))); }
    const number mean = sum / COUNT(n);
    TERMS(j) {
      const number centred = VALUE(load(AT(x, i, j))) - mean;
      squares = ACCUMULATOR(squares + centred * centred);
    }
    const number deviation = square_root(squares / COUNT(n) + CONSTANT(1e-5));
    TERMS(j) { AT(y, i, j) = store((VALUE(load(AT(x, i, j))) - mean) / deviation); }
  }
}
