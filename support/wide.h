/* Marks a static function whose loops, of a constant length, gain from vectors wider than the
 * baseline's. The loader picks the version for the processor; the results are the same. */
#ifndef SUPPORT_WIDE_H
#define SUPPORT_WIDE_H

#include <stdint.h> /* for __GLIBC__ */

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

#endif
