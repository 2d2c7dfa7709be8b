/* The file, mapped by both sides, in which a worker counts the edges that the code under test
 * takes. */
#ifndef FUZZ_CORPUS_EDGE_MAP_H
#define FUZZ_CORPUS_EDGE_MAP_H

#include <stdint.h>

#define EDGE_MAP_VARIABLE "LAYOUTFUZZ_EDGE_MAP"

enum { MOST_EDGES = 1 << 24 };

typedef struct {
  uint32_t edge_count;
  uint8_t hits[MOST_EDGES]; /* each stops at 255 */
} edge_map;

#endif
