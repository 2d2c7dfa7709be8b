/* BLIS's dgemm treats a column stride of -1 as 1.
 *
 *   cc blis.c -lblis -lm && ./a.out dgemm [control]
 *
 * Exits 1 while the bug is there. With `control`, the stride is 1, and it exits 0. */
#include <blis.h>
#include <stdio.h>

int main(int argc, char **argv) {
  (void)argv;
  inc_t step = argc > 2 ? 1 : -1;
  double a[] = {1, 2, 3, 4}, storage[8] = {0}, *b = storage + 1, c[4] = {0}, one = 1, zero = 0;
  for (int i = 0; i < 2; i++)
    for (inc_t j = 0; j < 2; j++) b[2L * i + step * j] = 5 + 2 * i + (double)j;
  bli_dgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, 2, 2, 2, &one, a, 2, 1, b, 2, step, &zero, c, 2,
            1);
  printf("got %g %g %g %g, and want 19 22 43 50\n", c[0], c[1], c[2], c[3]);
  return c[0] != 19 || c[1] != 22 || c[2] != 43 || c[3] != 50;
}
