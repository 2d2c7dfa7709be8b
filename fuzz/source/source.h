/* The source seam: turns SOURCE arguments into a program, which is a worker and what it loads.
 * All that differs between the kinds of SOURCE is in their `source_kind`. */
#ifndef FUZZ_SOURCE_SOURCE_H
#define FUZZ_SOURCE_SOURCE_H

#include "fuzz/source/program.h"

/* With no names, the program has the built-in targets. A compiler's messages go to standard error.
 * Free the program even if this fails. */
bool program_prepare(program *p, const source_request *asked, error *err);

/* Whether a word of the command line is a SOURCE, and not a case file or a folder. */
bool is_source_name(const char *name);

#endif
