/* Says where an address of a program or a shared library is, for people. */
#ifndef FUZZ_SOURCE_ADDRESS_TEXT_H
#define FUZZ_SOURCE_ADDRESS_TEXT_H

#include "support/text.h"

#include <stdint.h>

/* "scale (kernel.c:12)" with debug information, "scale (libk.so)" with only a symbol, and else
 * "libk.so+0x1f4c". */
phrase address_text(const char *file, uint64_t address);

#endif
