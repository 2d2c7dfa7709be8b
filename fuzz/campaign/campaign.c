#include "fuzz/campaign/campaign.h"

#include "fuzz/campaign/collection.h"
#include "fuzz/generate/decode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static phrase target_hint(const campaign *w, const char *typed) {
  name_hint hint = {.typed = typed};
  for (int i = 0; i < w->executor.target_count; i++)
    hint_consider(&hint, w->executor.targets[i].name);
  return hint_text(&hint);
}

void campaign_select_quietly(campaign *w) {
  const string_list *globs = &w->options->globs;
  w->selected = must(calloc((size_t)w->executor.target_count + 1, sizeof *w->selected));
  for (int i = 0; i < w->executor.target_count; i++) {
    for (int g = 0; g < globs->count; g++)
      w->selected[i] |= glob_selects(w, globs->items[g], w->executor.targets[i].name);
    w->selected_count += w->selected[i] |= !globs->count;
  }
}

static bool select_targets(campaign *w, error *err) {
  const options *o = w->options;
  const executor *c = &w->executor;
  if (c->target_count == 0)
    return FAIL(err,
                "%s%s no targets; add a line such as\n    %s\"x: f32[M, N] -> y: f32[M, N]\")%s",
                o->sources.count == 1 ? o->sources.items[0] : "the sources",
                o->sources.count == 1 ? " has" : " have",
                w->program.in_python ? "@layoutfuzz.target(" : "LF_TARGET(my_kernel, ",
                w->program.in_python ? "" : ";");
  campaign_select_quietly(w);
  for (int g = 0; g < o->globs.count; g++) {
    const char *glob = o->globs.items[g];
    bool matched = false;
    for (int i = 0; i < c->target_count; i++) matched |= glob_selects(w, glob, c->targets[i].name);
    if (!matched) return FAIL(err, "no target matches '%s'; %s", glob, target_hint(w, glob).text);
  }
  return true;
}

bool campaign_start(campaign *w, error *err) {
  const options *o = w->options;
  if (!executor_start(&w->executor, &w->program, o->timeout, err)) return false;
  if (w->executor.parts.count == 0) return select_targets(w, err);
  w->collection = w->executor;
  w->executor = (executor){0};
  if (!choose_parts(w, err)) return false;
  if (o->command == COMMAND_FUZZ || (o->command == COMMAND_LIST && !o->globs.count)) return true;
  executor_open_parts(&w->collection, &w->parts, &w->executor);
  return executor_greet(&w->executor, err) && select_targets(w, err);
}

void campaign_stop(campaign *w) {
  for (int i = 0; i < w->case_count; i++) {
    case_file_free(&w->cases[i].file);
    free(w->cases[i].name);
  }
  free(w->cases);
  free(w->selected);
  executor_stop(&w->executor);
  executor_stop(&w->collection);
  list_free(&w->parts);
  program_free(&w->program);
}

int with_campaign(const options *o, build_kind wanted, campaign_command run, error *err) {
  campaign w = {.options = o};
  const bool ready = program_prepare(&w.program, &o->sources, &o->compiler_flags,
                                     o->no_sanitizers ? BUILD_PLAIN : wanted, err) &&
                     campaign_start(&w, err);
  const int status = ready ? run(&w, err) : EXIT_BAD_INPUT;
  campaign_stop(&w);
  return status;
}

static case_file *add_case(campaign *w, const char *name) {
  w->cases = must(realloc(w->cases, (size_t)(w->case_count + 1) * sizeof *w->cases));
  w->cases[w->case_count] = (named_case){.name = must(strdup(name))};
  return &w->cases[w->case_count++].file;
}

static void add_engine_input(campaign *w, const char *name, const char *bytes, size_t size) {
  case_file *file = add_case(w, name);
  for (int i = 0; i < w->executor.target_count; i++)
    if (w->selected[i]) file->target = &w->executor.targets[i];
  decode_case(&file->target->sig, (const uint8_t *)bytes, size, NULL, &file->c);
}

/* One function may be checked under one name with examples of many shapes and dtypes. */
static bool is_of_another_example(const json_t *json, const signature *sig) {
  const char *name;
  const json_t *tensor;
  json_object_foreach(json_object_get(json, "tensors"), name, tensor) {
    const int index = signature_operand(sig, name);
    if (index == NONE) return true;
    const json_t *shape = json_object_get(tensor, "shape");
    const char *type_name = json_string_value(json_object_get(tensor, "dtype"));
    layout l;
    dtype type;
    operand_shape(sig, &sig->operands[index], &sig->simplest, &l);
    bool differs = json_is_array(shape) && json_array_size(shape) != (size_t)l.rank;
    for (int d = 0; json_is_array(shape) && d < l.rank; d++)
      differs |= json_integer_value(json_array_get(shape, (size_t)d)) != l.shape[d];
    if (differs || (type_name && dtype_from_name(type_name, &type) &&
                    type != sig->choices[sig->operands[index].choice].options[0]))
      return true;
  }
  return false;
}

static bool add_parsed(campaign *w, const char *name, const json_t *json, int *passed_over,
                       error *err) {
  const char *wanted = json_string_value(json_object_get(json, "target"));
  for (int i = 0; i < w->executor.target_count; i++)
    if (strcmp(wanted, w->executor.targets[i].name) == 0) {
      const target *t = &w->executor.targets[i];
      if (!w->selected[i] || case_from_json(json, t, add_case(w, name), err)) return true;
      if (!passed_over || !t->by_example || !is_of_another_example(json, &t->sig)) return false;
      case_file_free(&w->cases[--w->case_count].file);
      free(w->cases[w->case_count].name);
    }
  const phrase hint = target_hint(w, wanted);
  /* Other SOURCEs share the corpus, but a case in the folder of one of these targets is a slip. */
  for (int i = 0; passed_over && i < w->executor.target_count; i++) {
    const char *own = w->executor.targets[i].name;
    if (strcmp(own, wanted) != 0 && strstr(name, path_of("/%s/", safe_file_name(own).text).text) &&
        strstr(hint.text, "did you mean"))
      fprintf(stderr, "%s: passed over, as there is no target '%.200s'; %s\n", name, wanted,
              hint.text);
  }
  if (passed_over) return ++*passed_over;
  return FAIL(err, "target: %s no target '%.200s'; %s%s",
              w->program.built_in ? "there is" : "the sources have", wanted, hint.text,
              w->program.built_in ? "\nFor a target of your own, name its SOURCE before the case."
                                  : "");
}

/* `passed_over` is NULL for a file that was asked for by name. */
static bool load_file(campaign *w, const char *name, int *passed_over, error *err) {
  size_t size;
  char *text = read_file(name, MAX_CASE_FILE_BYTES, &size, err);
  if (!text) return false;
  json_t *json = case_parse(text, size, err);
  const char *start = text + strspn(text, " \t\r\n\xef\xbb\xbf");
  const bool is_raw = !json && !text_ends_with(name, ".json") &&
                      !(start[0] == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"');
  const bool has_one_target = w->options->globs.count && w->selected_count == 1;
  if (is_raw && has_one_target) add_engine_input(w, name, text, size);
  if (is_raw && !has_one_target)
    APPEND(err->text, "\nIf it is an engine's raw input, name its target with -t.");
  const bool loaded = json ? add_parsed(w, name, json, passed_over, err) : is_raw && has_one_target;
  json_decref(json);
  free(text);
  return loaded || FAIL_AT(err, "%s", name);
}

bool campaign_load(campaign *w, const char *name, error *err) {
  if (!is_directory(name)) return load_file(w, name, NULL, err);
  string_list names = {0};
  int passed_over = 0;
  bool loaded = list_json_files(name, &names, err);
  for (int i = 0; loaded && i < names.count; i++)
    if (!text_ends_with(names.items[i], "/" RUN_SUMMARY_NAME))
      loaded = load_file(w, names.items[i], &passed_over, err);
  if (loaded && passed_over && w->options->command != COMMAND_FUZZ)
    fprintf(stderr, "%s: passed over %d case%s of other targets\n", name, passed_over,
            passed_over > 1 ? "s" : "");
  list_free(&names);
  return loaded;
}

bool campaign_load_arguments(campaign *w, error *err) {
  const string_list *paths = &w->options->paths;
  for (int i = 0; i < paths->count; i++)
    if (!campaign_load(w, paths->items[i], err)) return false;
  return w->case_count > 0 ||
         FAIL(err, paths->count ? "no case given is of these targets" : "name a CASE file");
}

bool campaign_load_corpus(campaign *w, error *err) {
  const char *given = w->options->corpus;
  /* Before the first `accept` there is no corpus, and a run needs none. */
  if (given && !is_directory(given) && w->options->command == COMMAND_FUZZ) {
    fprintf(stderr, "there is no corpus folder %s, so every finding is new\n", given);
    return true;
  }
  if (given)
    return is_directory(given) ? campaign_load(w, given, err)
                               : FAIL(err, "there is no corpus folder %s", given);
  char *local = is_directory("corpus") ? realpath("corpus", NULL) : NULL;
  char *shipped =
      w->program.built_in ? realpath(installed_path("share/layoutfuzz/corpus").text, NULL) : NULL;
  const bool loaded =
      (!local || campaign_load(w, "corpus", err)) &&
      (!shipped || (local && !strcmp(local, shipped)) || campaign_load(w, shipped, err));
  free(local);
  free(shipped);
  return loaded;
}

bool campaign_check_variant(const campaign *w, const target *t, error *err) {
  name_hint hint = {.typed = w->options->variant};
  if (!hint.typed || target_variant(t, hint.typed) != NONE) return true;
  for (int v = 0; v < t->variant_count; v++) hint_consider(&hint, t->variants[v].name);
  return FAIL(err, "'%s' has no variant '%s'; %s", t->name, hint.typed, hint_text(&hint).text);
}

bool campaign_wants_variant(const campaign *w, const target *t, int variant) {
  return !w->options->variant || strcmp(w->options->variant, t->variants[variant].name) == 0;
}

const named_case *campaign_only_case(campaign *w, error *err) {
  if (!campaign_load_arguments(w, err)) return NULL;
  if (w->case_count == 1)
    return campaign_check_variant(w, w->cases->file.target, err) ? w->cases : NULL;
  error_set(err, "%s takes one case, not %d", COMMANDS[w->options->command].name, w->case_count);
  return NULL;
}

bool campaign_first_failure(campaign *w, const named_case *c, witness *found, error *err) {
  const target *t = c->file.target;
  *found = (witness){0};
  for (int v = 0; v < t->variant_count && !is_failure(found->outcome.verdict); v++) {
    if (!campaign_wants_variant(w, t, v)) continue;
    witness_free(found);
    witness_begin(&w->executor, &c->file, v, 0, 0, found);
  }
  return !found->outcome.target_bug || explain_target_bug(t, &found->outcome, c->name, err);
}
