/* `corpus coverage`: which lines of the code under test the cases and the inputs reach. */
#include "fuzz/cli/commands.h"
#include "fuzz/corpus/pool.h"

#include <string.h>
#include <unistd.h>

static int run_inputs(campaign *job, const char *out_folder) {
  int count = 0;
  for (int i = 0; i < job->chosen.count; i++) {
    AUTO_LIST names = list_inputs(out_folder, job->chosen.items[i]);
    for (int n = 0; n < names.count; n++) {
      engine_input input;
      case_file file;
      if (!decode_input(names.items[n], job->chosen.items[i], &input, &file)) continue;
      meter_run(&job->meter, &job->executor, &file);
      count++;
    }
  }
  return count;
}

static bool run_all(campaign *job, int *inputs, error *err) {
  const settings *o = job->settings;
  if (!o->paths.count && !o->no_corpus && !campaign_load_corpus(job, err)) return false;
  *inputs = o->paths.count ? 0 : run_inputs(job, o->out);
  for (int i = 0; i < o->paths.count; i++) {
    if (is_output_folder(o->paths.items[i]))
      *inputs += run_inputs(job, o->paths.items[i]);
    else if (!campaign_load(job, o->paths.items[i], err))
      return false;
  }
  for (int i = 0; i < job->cases.count; i++)
    meter_run(&job->meter, &job->executor, &job->cases.items[i].file);
  return *inputs || job->cases.count || FAIL(err, "there is no case or input of these targets");
}

/* How the file is shown, or NULL if it is no part of the code under test. */
static const char *shown_name(const campaign *job, const char *name) {
  const char *base = strrchr(name, '/') ? strrchr(name, '/') : name;
  if (job->program.built_in) {
    const size_t length = strlen("kernels");
    const bool is_kernel =
        (size_t)(base - name) >= length && strncmp(base - length, "kernels", length) == 0;
    return is_kernel ? base - length : NULL;
  }
  if (strcmp(base, "/layoutfuzz.h") == 0) return NULL;
  path here = {""};
  if (!getcwd(here.text, sizeof here.text)) return name;
  const size_t length = strlen(here.text);
  return strncmp(name, here.text, length) == 0 && name[length] == '/' ? name + length + 1 : name;
}

static json_t *summarise(const campaign *job, const json_t *all_files, int inputs) {
  json_t *files = json_array();
  json_int_t lines = 0, reached = 0;
  EACH_ITEM(file, all_files) {
    const char *name = shown_name(job, text_at(file, "file"));
    if (!name || !integer_at(file, "lines")) continue;
    json_object_set_new(file, "file", json_string(name));
    json_array_append(files, file);
    lines += integer_at(file, "lines");
    reached += integer_at(file, "reached");
  }
  return json_pack("{sisisisIsIsfso}", "layoutfuzz", 1, "cases", job->cases.count, "inputs", inputs,
                   "lines", lines, "reached", reached, "percent", percent(reached, lines), "files",
                   files);
}

/* "3-5, 9" */
static void print_ranges(const json_t *lines) {
  for (size_t first = 0, last; first < json_array_size(lines); first = last + 1) {
    const json_int_t from = json_integer_value(json_array_get(lines, first));
    json_int_t to = from;
    for (last = first; json_integer_value(json_array_get(lines, last + 1)) == to + 1; last++) to++;
    printf("%s%lld", first ? ", " : "  missed: ", from);
    if (to > from) printf("-%lld", to);
  }
}

static void print_coverage(const json_t *json) {
  int width = 0;
  EACH_AT(file, json, "files") width = (int)max64(width, (int64_t)strlen(text_at(file, "file")));
  EACH_AT(file, json, "files") {
    const json_int_t reached = integer_at(file, "reached"), lines = integer_at(file, "lines");
    printf("%-*s %5lld of %-5lld %5.1f%%", width, text_at(file, "file"), reached, lines,
           percent(reached, lines));
    print_ranges(json_object_get(file, "missed"));
    putchar('\n');
  }
  printf("%lld of %lld lines reached, %.1f%% (cases: %lld, inputs: %lld)\n",
         integer_at(json, "reached"), integer_at(json, "lines"),
         json_real_value(json_object_get(json, "percent")), integer_at(json, "cases"),
         integer_at(json, "inputs"));
}

bool corpus_coverage(const options *o, campaign *job, error *err) {
  int inputs;
  json_auto_t *all_files = run_all(job, &inputs, err) ? meter_lines(&job->meter, err) : NULL;
  if (!all_files) return false;
  json_auto_t *json = summarise(job, all_files, inputs);
  if (o->json)
    print_json(json_incref(json));
  else
    print_coverage(json);
  return true;
}
