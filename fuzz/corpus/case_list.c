/* Loads case files and engines' raw inputs. */
#include "fuzz/corpus/case_list.h"

#include "fuzz/explain/json_lists.h"
#include "fuzz/generate/decode.h"
#include "fuzz/worker/variations.h"

#include <stdlib.h>
#include <string.h>

static case_file *add_case(case_list *cases, const char *name) {
  named_case *added = LIST_PUSH(cases->items, cases->count);
  *added = (named_case){.name = must(strdup(name))};
  return &added->file;
}

static bool add_parsed(case_list *cases, const char *name, const json_t *json, int *passed_over,
                       error *err) {
  const char *wanted = text_at(json, "target");
  for (int i = 0; i < cases->targets->all_count; i++)
    if (strcmp(wanted, cases->targets->all[i].name) == 0) {
      const target *t = &cases->targets->all[i];
      bool is_of_another;
      if (!cases->targets->is_chosen[i] ||
          case_of_example(cases->executor, json, t, add_case(cases, name), &is_of_another, err))
        return true;
      if (!passed_over || !is_of_another) return false;
      case_file_free(&cases->items[--cases->count].file);
      free(cases->items[cases->count].name);
    }
  const phrase hint = selection_hint(cases->targets, wanted);
  /* Other SOURCEs share the corpus, but in the folder of one of these targets it may be a typo. */
  for (int i = 0; passed_over && i < cases->targets->all_count; i++) {
    const char *own = cases->targets->all[i].name;
    if (strcmp(own, wanted) != 0 && strstr(name, path_of("/%s/", safe_file_name(own).text).text) &&
        strstr(hint.text, "did you mean"))
      remark(cases->log, "%s: passed over, as there is no target '%.200s'; %s\n", name, wanted,
             hint.text);
  }
  if (passed_over) return ++*passed_over;
  return FAIL(err, "target: %s no target '%.200s'; %s%s",
              cases->built_in ? "there is" : "the sources have", wanted, hint.text,
              cases->built_in ? "\nFor a target of your own, name its SOURCE before the case."
                              : "");
}

/* `passed_over` is NULL for a file that was asked for by name. */
static bool load_file(case_list *cases, const char *name, int *passed_over, error *err) {
  size_t size;
  AUTO_FREE char *text = read_file(name, MAX_CASE_FILE_BYTES, &size, err);
  if (!text) return false;
  json_auto_t *json = case_parse(text, size, err);
  if (json) return add_parsed(cases, name, json, passed_over, err) || FAIL_AT(err, "%s", name);
  const char *start = text + strspn(text, " \t\r\n\xef\xbb\xbf");
  const bool opens_object =
      *start == '{' && strspn(start + 1 + strspn(start + 1, " \t\r\n"), "\"'");
  const bool is_raw = !text_ends_with(name, ".json") && !opens_object;
  if (is_raw && cases->raw_target) {
    case_file *file = add_case(cases, name);
    file->target = cases->raw_target;
    decode_case(&file->target->sig, (const uint8_t *)text, size, NULL, &file->c);
    return true;
  }
  if (is_raw) APPEND(err->text, "\nIf it is an engine's raw input, name its target with -t.");
  return FAIL_AT(err, "%s", name);
}

bool case_list_load(case_list *cases, const char *name, int *passed_over, error *err) {
  if (!is_directory(name)) return load_file(cases, name, NULL, err);
  AUTO_LIST names = {0};
  bool loaded = list_json_files(name, &names, err);
  for (int i = 0; loaded && i < names.count; i++)
    if (!text_ends_with(names.items[i], "/" RUN_SUMMARY_NAME))
      loaded = load_file(cases, names.items[i], passed_over, err);
  return loaded;
}

void case_list_free(case_list *cases) {
  for (int i = 0; i < cases->count; i++) {
    case_file_free(&cases->items[i].file);
    free(cases->items[i].name);
  }
  free(cases->items);
}

path name_in_corpus(const char *corpus, const target *t, const char *from, int n) {
  const char *base = strrchr(from, '/') ? strrchr(from, '/') + 1 : from;
  const int length = (int)(strlen(base) - (text_ends_with(base, ".json") ? strlen(".json") : 0));
  const path stem = path_of("%s/%s/%s", corpus, safe_file_name(t->name).text,
                            safe_file_name(path_of("%.*s", length, base).text).text);
  return n == 1 ? path_of("%s.json", stem.text) : path_of("%s-%d.json", stem.text, n);
}
