static void packed(PACKED) {
  for (int64_t k = 0; k < m * n; k++) y[k] = store(add(multiply(3, load(x[k])), load(w[k])));
}

static void strided(STRIDED) {
  ROWS(i) {
    TERMS(j) {
      const number scaled = multiply(CONSTANT(3), VALUE(load(AT(x, i, j))));
      AT(y, i, j) = store(add(scaled, VALUE(load(AT(w, i, j)))));
    }
  }
}
