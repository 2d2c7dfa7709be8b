static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n) {
    number sum;
    SUM_IN_LANES(sum, multiply(load(x[j]), load(w[j])));
    y[i] = store(sum);
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number sum = ZERO();
    TERMS(j) {
      const number product = multiply(VALUE(load(AT(x, i, j))), VALUE(load(AT(w, 0, j))));
      sum = ACCUMULATOR(add(sum, product));
    }
    AT(y, i, 0) = store(sum);
  }
}
