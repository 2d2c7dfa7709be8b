#include "fuzz/source/nvcc.h"

#include "fuzz/source/cache.h"
#include "fuzz/source/compile.h"
#include "fuzz/source/installation.h"
#include "support/numbers.h"
#include "support/process.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HEADER_BYTES = 1 << 30 };

static bool has_flag(const string_list *flags, const char *short_name, const char *long_name) {
  for (int i = 0; i < flags->count; i++)
    if (!strncmp(flags->items[i], short_name, strlen(short_name)) ||
        !strncmp(flags->items[i], long_name, strlen(long_name)))
      return true;
  return false;
}

static void start_command(const string_list *flags, string_list *argv) {
  list_split(argv, "nvcc -g -Xcompiler -fPIC,-fno-omit-frame-pointer", " ");
  if (!has_flag(flags, "-O", "--optimize")) list_add(argv, "-O2");
  if (!has_flag(flags, "-std", "--std")) list_add(argv, "-std=c++17");
  /* The emulator's. It comes with PTX, which the driver compiles for any later GPU. */
  if (!has_flag(flags, "-arch", "--gpu-arch") && !has_flag(flags, "-gencode", "--generate-code"))
    list_add(argv, "-arch=sm_80");
  list_extend(argv, flags);
  list_addf(argv, "-I%s", installed_path("include").text);
}

static uint64_t hash_file(const char *name) {
  size_t size;
  AUTO_FREE char *text = read_file(name, MOST_HEADER_BYTES, &size, &(error){""});
  return text ? content_hash(text, size) : 0;
}

/* Of every file in the rules that `nvcc -M` prints. Its preprocessed text would not do, as that is
 * the device's side alone. */
static uint64_t hash_files(const char *rules) {
  uint64_t hash = 0;
  for (const char *at = rules; *at; at += *at != '\0') {
    TEXT_BUFFER(name);
    for (; *at && *at != ' ' && *at != '\n'; at++) {
      at += at[0] == '\\' && at[1] == ' ';
      text_add(&name, "%c", *at);
    }
    hash = hash_add(hash, hash_file(text_of(&name)));
  }
  return hash;
}

bool compile_with_nvcc(const string_list *sources, const string_list *flags, string_list *modules,
                       error *err) {
  if (!program_on_path("nvcc"))
    return FAIL(err, "--device cuda needs nvcc, from NVIDIA's CUDA toolkit, on the PATH");
  path cache;
  if (!find_cache(&cache, err)) return false;
  AUTO_LIST argv = {0}, scan = {0};
  start_command(flags, &argv);
  for (int i = 0; i < sources->count; i++)
    list_addf(&argv, "%s%s", sources->items[i][0] == '-' ? "./" : "", sources->items[i]);
  list_extend(&scan, &argv);
  list_add(&scan, "-M");
  size_t size;
  AUTO_FREE char *rules = process_output(scan.items, -1, &size, err);
  bool can_reuse = rules != NULL; /* if not, compiling fails too, and says why */
  for (int i = 0; i < flags->count; i++) can_reuse &= !is_for_linker(flags->items[i]);

  const path ours = installed_path("lib/layoutfuzz/libdevice-cuda.a");
  list_split(&argv, "-shared -Xlinker -Bsymbolic,--undefined=lf_cuda_attach", " ");
  list_add(&argv, ours.text);
  const uint64_t inputs = hash_add(hash_files(rules ? rules : ""), hash_file(ours.text));
  const path module =
      path_of("%s/%016" PRIx64 ".so", cache.text, hash_add(hash_command("nvcc", &argv), inputs));
  list_add(modules, module.text);
  if (can_reuse && access(module.text, R_OK) == 0) return true;
  fprintf(stderr, "compiling with nvcc\n");
  return produce(&argv, &module, STDERR_FILENO, err) || FAIL(err, "nvcc cannot build the sources");
}
