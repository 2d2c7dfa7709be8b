/* The packed path scans blocks of 16, and adds the total of the earlier ones. */
static void packed(PACKED) {
  for (int64_t i = 0; i < m; i++, x += n, y += n) {
    number before = 0, block = 0;
    for (int64_t j = 0; j < n; j++) {
      block = add(block, load(x[j]));
      y[j] = store(add(before, block));
      if ((j & 15) == 15) {
        before = add(before, block);
        block = 0;
      }
    }
  }
}

static void strided(STRIDED) {
  ROWS(i) {
    number sum = ZERO();
    TERMS(j) {
      sum = ACCUMULATOR(add(sum, TERM(VALUE(load(AT(x, i, j))), 0)));
      AT(y, i, j) = store(sum);
    }
  }
}
