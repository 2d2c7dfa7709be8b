/* How a .cu SOURCE is built: by cuda/compiler, and with cuda/runtime. */
#ifndef FUZZ_SOURCE_CUDA_H
#define FUZZ_SOURCE_CUDA_H

#include "support/files.h"

bool is_cuda_name(const char *name);

/* False if this installation was built without those two. */
bool check_cuda_tools(const char *source, error *err);

/* It goes before the words of a C++ compiler's command. */
path cuda_compiler(void);

/* For a C++ SOURCE beside a .cu one, which may call the runtime. */
path cuda_include_flag(void);

void add_cuda_link_flags(string_list *argv);

#endif
