#include "fuzz/source/cuda.h"

#include "fuzz/source/installation.h"

#include <unistd.h>

bool is_cuda_name(const char *name) { return text_ends_with(name, ".cu"); }

path cuda_compiler(void) { return installed_path("lib/layoutfuzz/cuda-compile"); }

bool check_cuda_tools(const char *source, error *err) {
  return access(cuda_compiler().text, X_OK) == 0 ||
         FAIL(err,
              "cannot compile %s: this layoutfuzz was built without its CUDA emulator. Install the "
              "package libboost-context-dev, and build again.",
              source);
}

path cuda_include_flag(void) {
  return path_of("-I%s", installed_path("share/layoutfuzz/cuda").text);
}

void add_cuda_link_flags(string_list *argv) {
  list_add(argv, installed_path("lib/layoutfuzz/libemulator-cuda.so").text);
  list_split(argv, "-Xlinker -rpath -Xlinker", " ");
  list_add(argv, installed_path("lib/layoutfuzz").text);
}
