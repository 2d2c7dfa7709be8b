#include "fuzz/corpus/coverage_meter.h"

#include "fuzz/source/coverage_build.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LAYOUT_FEATURES = MAX_TENSORS << TRAIT_COUNT };

#define KNOWN_HANG_SECONDS 0.5

static bool is_compiled(const char *source) {
  return text_ends_with(source, ".c") || is_cpp_name(source);
}

bool can_measure(const string_list *sources) {
  bool any = sources->count == 0;
  for (int i = 0; i < sources->count; i++) {
    if (is_python_source(sources->items[i])) return false;
    any |= is_compiled(sources->items[i]);
  }
  return any;
}

static bool open_map(coverage_meter *g, program *p, error *err) {
  if (!scratch_open(&g->scratch, NULL, err)) return false;
  const path name = path_of("%s/edges", g->scratch.folder.text);
  const int file = open(name.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void *map = MAP_FAILED;
  if (file >= 0 && ftruncate(file, sizeof *g->map) == 0)
    map = mmap(NULL, sizeof *g->map, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (map == MAP_FAILED) error_set(err, "cannot write %s: %s", name.text, strerror(errno));
  if (file >= 0) close(file);
  if (map == MAP_FAILED) return false;
  g->map = map;
  list_addf(&p->environment, EDGE_MAP_VARIABLE "=%s", name.text);
  /* %c keeps the counters in the file all along, so they outlive a crash; %m is the module. */
  list_addf(&p->environment, "LLVM_PROFILE_FILE=%s/%%c%%m.profraw", g->scratch.folder.text);
  return true;
}

static bool add_modules(coverage_meter *g, program *p, const string_list *sources,
                        const string_list *flags, error *err) {
  string_list to_compile = {0};
  bool ready = true;
  for (int i = 0; ready && i < sources->count; i++) {
    const char *name = sources->items[i];
    ready = access(name, R_OK) == 0 || FAIL(err, "cannot read %s: %s", name, strerror(errno));
    if (is_compiled(name))
      list_add(&to_compile, name);
    else
      list_addf(&p->modules, "%s%s", strchr(name, '/') ? "" : "./", name);
  }
  if (p->built_in)
    list_add(&g->instrumented, installed_path("lib/layoutfuzz/builtin-coverage.so").text);
  else
    ready = ready && compile_for_coverage(&to_compile, flags, &g->instrumented, err);
  for (int i = 0; i < g->instrumented.count; i++) list_add(&p->modules, g->instrumented.items[i]);
  list_free(&to_compile);
  return ready;
}

bool meter_open(coverage_meter *g, program *p, const string_list *sources, const string_list *flags,
                error *err) {
  *g = (coverage_meter){0};
  *p = (program){.build = BUILD_PLAIN, .built_in = sources->count == 0};
  p->worker = installed_path("lib/layoutfuzz/worker-plain");
  const path counter = installed_path("lib/layoutfuzz/edge-counter.so");
  if (access(counter.text, R_OK) != 0)
    return FAIL(err,
                "%s is missing. Install the packages clang and libclang-rt-dev, and build again.",
                counter.text);
  list_add(&p->modules, counter.text);
  g->seen_edges = must(calloc(MOST_EDGES, 1));
  g->seen_layouts = must(calloc(LAYOUT_FEATURES, 1));
  return add_modules(g, p, sources, flags, err) && open_map(g, p, err);
}

void meter_close(coverage_meter *g) {
  if (g->map) munmap(g->map, sizeof *g->map);
  scratch_close(&g->scratch);
  free(g->seen_edges);
  free(g->seen_layouts);
  list_free(&g->instrumented);
}

/* A wild kernel can write over the count. */
static uint32_t edge_count(const coverage_meter *g) {
  return (uint32_t)min64(g->map->edge_count, MOST_EDGES - 1);
}

void meter_forget(coverage_meter *g) {
  memset(g->seen_edges, 0, edge_count(g) + 1);
  memset(g->seen_layouts, 0, LAYOUT_FEATURES);
}

static bool note(uint8_t *seen, uint8_t bit) {
  const bool is_new = !(*seen & bit);
  *seen |= bit;
  return is_new;
}

reading meter_run(coverage_meter *g, executor *c, const case_file *file) {
  reading result = {0};
  memset(g->map->hits, 0, edge_count(g) + 1);
  for (int v = 0; v < file->target->variant_count; v++) {
    outcome out;
    const query q = {v, 0, RIGOUR_PROBE, .fresh = file->has_expect || file->before_count,
                     .timeout =
                         g->has_hung || file->expect[v] == VERDICT_HANG ? KNOWN_HANG_SECONDS : 0};
    executor_judge(c, file, q, &out);
    g->has_hung |= out.verdict == VERDICT_HANG;
    result.fails |= is_failure(out.verdict);
  }
  for (uint32_t edge = 1; edge <= edge_count(g); edge++) {
    const unsigned hits = g->map->hits[edge];
    if (hits)
      result.adds |= note(&g->seen_edges[edge], (uint8_t)(1U << (31 - __builtin_clz(hits))));
  }
  for (int i = 0; i < file->target->sig.operand_count; i++)
    result.adds |=
        note(&g->seen_layouts[(unsigned)i << TRAIT_COUNT | file->c.tensors[i].traits], 1);
  return result;
}

/* The tool that goes with this clang, as the format of profiles changes between versions. */
static bool add_llvm_tool(string_list *argv, const char *name, error *err) {
  char *clang = realpath(compiler_for(BUILD_LIBFUZZER, false), NULL);
  const path beside =
      path_of("%.*s/%s", clang ? (int)(strrchr(clang, '/') - clang) : 0, clang ? clang : "", name);
  free(clang);
  list_add(argv, program_on_path(beside.text) ? beside.text : name);
  return program_on_path(argv->items[0]) ||
         FAIL(err, "%s is missing; install the package llvm", name);
}

static bool merge_profiles(const coverage_meter *g, const char *merged, error *err) {
  string_list argv = {0}, files = list_folder(g->scratch.folder.text);
  const bool found = add_llvm_tool(&argv, "llvm-profdata", err);
  list_add(&argv, "merge");
  list_addf(&argv, "--output=%s", merged);
  for (int i = 0; i < files.count; i++)
    if (text_ends_with(files.items[i], ".profraw")) list_add(&argv, files.items[i]);
  size_t size;
  char *output = found ? process_output(argv.items, STDERR_FILENO, &size, err) : NULL;
  const bool done = output != NULL;
  free(output);
  list_free(&argv);
  list_free(&files);
  return done;
}

static void count_up(json_t *object, const char *key) {
  json_t *count = json_object_get(object, key);
  json_integer_set(count, json_integer_value(count) + 1);
}

/* Of lcov's format this needs "SF:FILE", and after it "DA:LINE,HITS" for each line with code. */
static json_t *parse_lcov(char *text) {
  json_t *files = json_array(), *file = NULL;
  for (char *line; (line = strsep(&text, "\n"));) {
    if (strncmp(line, "SF:", 3) == 0) {
      file = json_pack("{sosisis[]}", "file", text_to_json(line + 3), "lines", 0, "reached", 0,
                       "missed");
      json_array_append_new(files, file);
    } else if (file && strncmp(line, "DA:", 3) == 0) {
      char *hits;
      const long number = strtol(line + 3, &hits, 10);
      count_up(file, "lines");
      if (*hits && strtoull(hits + 1, NULL, 10) > 0)
        count_up(file, "reached");
      else
        json_array_append_new(json_object_get(file, "missed"), json_integer(number));
    }
  }
  return files;
}

json_t *meter_lines(const coverage_meter *g, error *err) {
  const path profile = path_of("%s/all.profdata", g->scratch.folder.text);
  string_list argv = {0};
  const bool ready = add_llvm_tool(&argv, "llvm-cov", err) && merge_profiles(g, profile.text, err);
  list_add(&argv, "export");
  list_add(&argv, "--format=lcov");
  list_addf(&argv, "--instr-profile=%s", profile.text);
  for (int i = 0; i < g->instrumented.count; i++)
    list_addf(&argv, "--object=%s", g->instrumented.items[i]);
  size_t size;
  char *text = ready ? process_output(argv.items, STDERR_FILENO, &size, err) : NULL;
  json_t *files = text ? parse_lcov(text) : NULL;
  free(text);
  list_free(&argv);
  return files;
}
