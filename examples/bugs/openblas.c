/* OpenBLAS reads past a vector, which crashes if the vector ends where its memory does.
 *
 *   cc openblas.c $(pkg-config --cflags --libs openblas)
 *   OPENBLAS_CORETYPE=Sandybridge ./a.out zdotc [control]
 *   OPENBLAS_CORETYPE=Prescott ./a.out dsymv [control]
 *
 * Dies of SIGSEGV while the bug is there. With `control`, the next page is readable too. */
#include <cblas.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc < 2 || pages == MAP_FAILED) return 2;
  if (argc == 2) mprotect(pages + page, page, PROT_NONE);
  double *end = (double *)(pages + page);

  if (!strcmp(argv[1], "zdotc")) {
    double y[4] = {0}, dot[2];
    cblas_zdotc_sub(2, end - 6, 2, y, 1, dot); /* two elements, two apart, span three */
  } else if (!strcmp(argv[1], "dsymv")) {
    static double a[24 * 24], x[24];
    cblas_dsymv(CblasRowMajor, CblasUpper, 24, 1, a, 24, x, 1, 0, end - 24, 1);
  } else {
    return 2;
  }
  return 0;
}
