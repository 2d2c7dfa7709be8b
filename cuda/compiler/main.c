/* cuda-compile COMPILER [FLAG...] FILE.cu -E
 * cuda-compile COMPILER [FLAG...] FILE.cu -c -o OBJECT
 *
 * Compiles a CUDA file for the CPU with a C++ compiler. The object needs libemulator-cuda.so. */
#include "cuda/compiler/rewrite.h"
#include "fuzz/source/installation.h"
#include "support/process.h"

#include <string.h>
#include <unistd.h>

/* A GPU defines what these sanitizers object to, and kernels count on that: an index into a later
 * row of an array, a conversion that is out of range, a long shift, and a read as another type. */
static const char COMPILING_FLAGS[] =
    "-fsanitize=alignment -fno-sanitize=bounds,object-size,float-cast-overflow,shift,bool,enum "
    "-fno-strict-aliasing -Wno-narrowing -Wno-attributes";

/* Code that is merged from several lines, or moved, has no line that a finding could name. And a
 * GPU saturates a conversion that is out of range. */
static const char CLANG_FLAGS[] =
    "-mllvm -enable-tail-merge=false -mllvm -simplifycfg-hoist-common=false "
    "-mllvm -simplifycfg-sink-common=false -mllvm -use-unknown-locations=Disable "
    "-fno-strict-float-cast-overflow -Wno-unused-command-line-argument";

typedef struct {
  string_list command; /* the compiler and its flags */
  const char *object;
} job;

/* The compiler's output for the caller to free, or NULL once the compiler has said why. */
static char *run(const job *j, const char *flags, const char *input, const char *output) {
  AUTO_LIST argv = {0};
  list_extend(&argv, &j->command);
  list_split(&argv, flags, " ");
  list_add(&argv, input);
  list_add(&argv, "-o");
  list_add(&argv, output);
  size_t size;
  return process_output(argv.items, STDERR_FILENO, &size, &(error){""});
}

static char *run_on_text(const job *j, const char *flags, const text_buffer *text,
                         const char *output) {
  const path draft = draft_name(j->object);
  error err;
  if (!write_file(draft.text, text->chars, text->length, &err)) die("%s", err.text);
  char *result = run(j, flags, draft.text, output);
  unlink(draft.text);
  return result;
}

static bool preprocess(const job *j, const char *source, text_buffer *out) {
  AUTO_FREE char *text = run(j, "-E -include lf_cuda/prelude.h -x c++", source, "-");
  if (text) rewrite_cuda(text, out);
  return text != NULL;
}

static bool compile(job *j, const text_buffer *text) {
  list_split(&j->command, COMPILING_FLAGS, " ");
  /* gcc's own sanitizer checks the copies of structs. */
  if (!strstr(text_of(text), "lf_cuda_check_alignment")) {
    AUTO_FREE char *made = run_on_text(j, "-c -x c++-cpp-output", text, j->object);
    return made != NULL;
  }
  list_split(&j->command, CLANG_FLAGS, " ");
  AUTO_FREE char *code =
      run_on_text(j, "-S -emit-llvm -Xclang -disable-llvm-passes -x c++-cpp-output", text, "-");
  if (!code) return false;
  TEXT_BUFFER(checked);
  TEXT_BUFFER(clamped);
  clamp_shifts(code, &clamped);
  add_copy_checks(text_of(&clamped), &checked);
  AUTO_FREE char *made = run_on_text(j, "-c -x ir", &checked, j->object);
  return made != NULL;
}

int main(int argc, char **argv) {
  const bool compiles = argc >= 6 && !strcmp(argv[argc - 3], "-c") && !strcmp(argv[argc - 2], "-o");
  if (!compiles && (argc < 4 || strcmp(argv[argc - 1], "-E") != 0))
    die("usage: cuda-compile COMPILER [FLAG...] FILE.cu (-E | -c -o OBJECT)");
  const int source = argc - (compiles ? 4 : 2);
  job j = {.object = argv[argc - 1]};
  int next = 1;
  while (next < source && argv[next][0] != '-') list_add(&j.command, argv[next++]);
  /* Before the user's folders, one of which may hold NVIDIA's headers. The path starts with ..
   * because installed_path() expects a program in bin/, and this one is in lib/layoutfuzz/. */
  list_addf(&j.command, "-I%s", installed_path("../share/layoutfuzz/cuda").text);
  while (next < source) list_add(&j.command, argv[next++]);
  TEXT_BUFFER(text);
  const bool done = preprocess(&j, argv[source], &text) &&
                    (compiles ? compile(&j, &text) : fputs(text_of(&text), stdout) != EOF);
  if (!done && strstr(text_of(&text), "/crt/host_defines.h\""))
    fprintf(stderr, "%s includes a header of NVIDIA's toolkit that is not emulated.\n",
            argv[source]);
  if (!done) fputs("If nvcc takes this file, see docs/cuda.md for what is emulated.\n", stderr);
  list_free(&j.command);
  return !done;
}
