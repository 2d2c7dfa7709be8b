/* Measures the edges and lines that cases reach. */
#include "fuzz/corpus/coverage_meter.h"

#include "fuzz/source/clang.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LAYOUT_FEATURES = MAX_TENSORS << TRAIT_COUNT };

#define KNOWN_HANG_SECONDS 0.5

bool meter_open(coverage_meter *meter, program *p, error *err) {
  *meter = (coverage_meter){.modules = &p->measured,
                            .is_built_in = p->built_in,
                            .seen_edges = must(calloc(MOST_EDGES, 1)),
                            .seen_layouts = must(calloc(LAYOUT_FEATURES, 1))};
  if (!scratch_open(&meter->scratch, NULL, err)) return false;
  const path name = path_of("%s/edges", meter->scratch.folder.text);
  const int file = open(name.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void *map = MAP_FAILED;
  if (file >= 0 && ftruncate(file, sizeof *meter->map) == 0)
    map = mmap(NULL, sizeof *meter->map, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (map == MAP_FAILED) error_set(err, "cannot write %s: %s", name.text, strerror(errno));
  if (file >= 0) close(file);
  if (map == MAP_FAILED) return false;
  meter->map = map;
  list_addf(&p->environment, EDGE_MAP_VARIABLE "=%s", name.text);
  /* %c keeps the counters in the file all along, so they outlive a crash; %m is the module. */
  list_addf(&p->environment, "LLVM_PROFILE_FILE=%s/%%c%%m.profraw", meter->scratch.folder.text);
  return true;
}

void meter_close(coverage_meter *meter) {
  if (meter->map) munmap(meter->map, sizeof *meter->map);
  scratch_close(&meter->scratch);
  free(meter->seen_edges);
  free(meter->seen_layouts);
}

/* A faulty kernel can write over the count, so it is held within the map. */
static uint32_t edge_count(const coverage_meter *meter) {
  return (uint32_t)min64(meter->map->edge_count, MOST_EDGES - 1);
}

void meter_forget(coverage_meter *meter) {
  memset(meter->seen_edges, 0, edge_count(meter) + 1);
  memset(meter->seen_layouts, 0, LAYOUT_FEATURES);
}

static bool note(uint8_t *seen, uint8_t bit) {
  const bool is_new = !(*seen & bit);
  *seen |= bit;
  return is_new;
}

reading meter_run(coverage_meter *meter, executor *ex, const case_file *file) {
  reading result = {0};
  memset(meter->map->hits, 0, edge_count(meter) + 1);
  for (int v = 0; v < file->target->variant_count; v++) {
    outcome out;
    const query q = {
        v, 0, RIGOUR_PROBE, .fresh = file->has_expect || file->before_count,
        .timeout = meter->has_hung || file->expect[v] == VERDICT_HANG ? KNOWN_HANG_SECONDS : 0};
    executor_judge(ex, file, q, &out);
    meter->has_hung |= out.verdict == VERDICT_HANG;
    result.fails |= is_failure(out.verdict);
  }
  for (uint32_t edge = 1; edge <= edge_count(meter); edge++) {
    const unsigned hits = meter->map->hits[edge];
    if (hits)
      result.adds |= note(&meter->seen_edges[edge], (uint8_t)(1U << (31 - __builtin_clz(hits))));
  }
  for (int i = 0; i < file->target->sig.operand_count; i++)
    result.adds |=
        note(&meter->seen_layouts[(unsigned)i << TRAIT_COUNT | file->c.tensors[i].traits], 1);
  return result;
}

static bool add_llvm_tool(const coverage_meter *meter, string_list *argv, const char *name,
                          error *err) {
  path tool;
  if (!find_llvm_tool(name, meter->is_built_in, &tool, err)) return false;
  list_add(argv, tool.text);
  return true;
}

static bool merge_profiles(const coverage_meter *meter, const char *merged, error *err) {
  AUTO_LIST argv = {0}, files = list_folder(meter->scratch.folder.text);
  if (!add_llvm_tool(meter, &argv, "llvm-profdata", err)) return false;
  list_add(&argv, "merge");
  list_addf(&argv, "--output=%s", merged);
  for (int i = 0; i < files.count; i++)
    if (text_ends_with(files.items[i], ".profraw")) list_add(&argv, files.items[i]);
  size_t size;
  AUTO_FREE char *output = process_output(argv.items, STDERR_FILENO, &size, err);
  return output != NULL;
}

/* Reads lcov's format: "SF:FILE", and after it "DA:LINE,HITS" for each line with code. */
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
      const bool is_reached = *hits && strtoull(hits + 1, NULL, 10) > 0;
      json_object_set_new(file, "lines", json_integer(integer_at(file, "lines") + 1));
      json_object_set_new(file, "reached", json_integer(integer_at(file, "reached") + is_reached));
      if (!is_reached) json_array_append_new(json_object_get(file, "missed"), json_integer(number));
    }
  }
  return files;
}

json_t *meter_lines(const coverage_meter *meter, error *err) {
  const path profile = path_of("%s/all.profdata", meter->scratch.folder.text);
  AUTO_LIST argv = {0};
  if (!add_llvm_tool(meter, &argv, "llvm-cov", err) || !merge_profiles(meter, profile.text, err))
    return NULL;
  list_add(&argv, "export");
  list_add(&argv, "--format=lcov");
  list_addf(&argv, "--instr-profile=%s", profile.text);
  for (int i = 0; i < meter->modules->count; i++)
    list_addf(&argv, "--object=%s", meter->modules->items[i]);
  size_t size;
  AUTO_FREE char *text = process_output(argv.items, STDERR_FILENO, &size, err);
  return text ? parse_lcov(text) : NULL;
}
