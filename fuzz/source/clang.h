/* Finds the clang that instruments users' sources. It need not be the one that built the workers.
 */
#ifndef FUZZ_SOURCE_CLANG_H
#define FUZZ_SOURCE_CLANG_H

#include "support/files.h"

#define CLANG_VARIABLE "LAYOUTFUZZ_CLANG"

typedef struct {
  path c, cpp;
  path builtins; /* the library with the half-precision conversions, which libgcc lacks */
  bool works;    /* it runs, and has its runtime libraries. If not, `c` is the one to complain of */
} clang_tools;

/* The one that CLANG_VARIABLE names. Without that, the first that works of: the one that built this
 * program, `clang` on the PATH, and the newest `clang-N` there. */
const clang_tools *find_clang(void);

bool is_clang_chosen(void); /* by CLANG_VARIABLE */

/* Such as llvm-cov, of the release that has compiled the user's code or else the built-in targets.
 * The format of profiles changes between releases. */
bool find_llvm_tool(const char *name, bool for_built_in, path *tool, error *err);

/* False if it does not work, with what to install. */
bool check_clang(error *err);

#endif
