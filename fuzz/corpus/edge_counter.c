/* The compiler's coverage hooks, as a module that the plain worker loads before the kernels. */
#include "fuzz/corpus/edge_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC visibility push(default)
void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, const uint32_t *end);
void __sanitizer_cov_trace_pc_guard(const uint32_t *guard);
#pragma GCC visibility pop

static edge_map *map;

__attribute__((constructor)) static void open_map(void) {
  const char *name = getenv(EDGE_MAP_VARIABLE);
  const int file = name ? open(name, O_RDWR | O_CLOEXEC) : -1;
  map =
      file < 0 ? MAP_FAILED : mmap(NULL, sizeof *map, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (map == MAP_FAILED) {
    perror("cannot map the counters of edges");
    _exit(2);
  }
  close(file);
}

void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, const uint32_t *end) {
  if (first == end || *first) return; /* each object of a module may ask */
  for (; first < end && map->edge_count < MOST_EDGES - 1; first++) *first = ++map->edge_count;
}

void __sanitizer_cov_trace_pc_guard(const uint32_t *guard) {
  if (map->hits[*guard] != UINT8_MAX) map->hits[*guard]++;
}
