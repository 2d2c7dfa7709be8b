/* The folder of compiled objects and modules, each named by a hash of all that it was made from. */
#ifndef FUZZ_SOURCE_CACHE_H
#define FUZZ_SOURCE_CACHE_H

#include "support/files.h"

bool find_cache(path *cache, error *err);

/* Of the words, the working folder, and what `compiler --version` prints. The compiler may be
 * several words. */
uint64_t hash_command(const char *compiler, const string_list *argv);

/* Runs the command with `-o`, so that the result appears whole or not at all. */
bool produce(string_list *argv, const path *result, int errors, error *err);

#endif
