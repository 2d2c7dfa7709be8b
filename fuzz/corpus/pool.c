/* Stores, lists and trims the engines' inputs. */
#include "fuzz/corpus/pool.h"

#include "fuzz/report/run_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

path pool_folder(const char *out_folder, const char *target_name) {
  return path_of("%s/" POOLS_NAME "/%s", out_folder, safe_file_name(target_name).text);
}

bool input_read(const char *name, engine_input *input) {
  const int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  const ssize_t size = read(file, input->bytes, sizeof input->bytes);
  close(file);
  input->size = size > 0 ? (size_t)size : 0;
  return size > 0;
}

static path name_in(const char *pool, const engine_input *input) {
  return path_of("%s/%016" PRIx64, pool, content_hash(input->bytes, input->size));
}

bool pool_has(const char *pool, const engine_input *input) {
  return access(name_in(pool, input).text, F_OK) == 0;
}

bool pool_add(const char *pool, const engine_input *input, error *err) {
  return pool_has(pool, input) ||
         write_file(name_in(pool, input).text, input->bytes, input->size, err);
}

typedef struct {
  const char *name;
  double written;
} dated_file;

static int oldest_first(const void *a, const void *b) {
  const double left = ((const dated_file *)a)->written, right = ((const dated_file *)b)->written;
  return (left > right) - (left < right);
}

void pool_trim(const char *pool) {
  AUTO_LIST names = list_folder(pool);
  if (names.count <= MOST_POOLED) return;
  AUTO_FREE dated_file *files = must(calloc((size_t)names.count, sizeof *files));
  for (int i = 0; i < names.count; i++) {
    struct stat status;
    files[i].name = names.items[i];
    if (stat(names.items[i], &status) == 0)
      files[i].written = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
  }
  qsort(files, (size_t)names.count, sizeof *files, oldest_first);
  for (int i = 0; i < names.count - MOST_POOLED; i++) unlink(files[i].name);
}

/* Whether it is the "inputs" of an output folder, which is all that a CI cache keeps of one. */
static bool holds_pools(const char *folder) {
  const path slashed = path_of("/%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
  return text_ends_with(slashed.text, "/" POOLS_NAME "/");
}

bool is_output_folder(const char *folder) {
  return holds_pools(folder) || is_directory(path_of("%s/" POOLS_NAME, folder).text) ||
         is_directory(path_of("%s/" OTHER_RUNS_NAME, folder).text) ||
         is_directory(path_of("%s/findings", folder).text);
}

string_list list_inputs(const char *out_folder, const target *t) {
  const path pool = pool_folder(out_folder, t->name);
  if (is_directory(pool.text) || !holds_pools(out_folder)) return list_folder(pool.text);
  return list_folder(path_of("%s/%s", out_folder, safe_file_name(t->name).text).text);
}

bool decode_input(const char *name, const target *t, engine_input *input, case_file *file) {
  if (!input_read(name, input)) return false;
  *file = (case_file){.target = t};
  decode_case(&t->sig, input->bytes, input->size, NULL, &file->c);
  return true;
}
