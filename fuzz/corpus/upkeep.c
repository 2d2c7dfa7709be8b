#include "fuzz/corpus/upkeep.h"

#include "fuzz/corpus/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  const char *name;
  const case_file *file; /* NULL for an engine's input */
  int64_t elements;
} candidate;

static int smallest_first(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  if (left->elements != right->elements) return left->elements < right->elements ? -1 : 1;
  return strcmp(left->name, right->name);
}

static bool is_remarked(const case_file *file) { return file->has_expect || file->note; }

/* A case that fails is worth keeping whatever it covers. */
static bool case_adds(const upkeep *u, const case_file *file) {
  if (!u->meter) return true;
  const reading r = meter_run(u->meter, u->executor, file);
  return r.adds || r.fails || is_remarked(file);
}

static bool input_adds(const upkeep *u, const char *name, engine_input *input) {
  case_file file;
  return decode_input(name, u->target, input, &file) &&
         (!u->meter || meter_run(u->meter, u->executor, &file).adds);
}

/* The target's among the loaded cases from `first` to `end`: those that always stay, and then the
 * others, smallest first. The list ends with a NULL name, and the caller frees it. */
static candidate *order_cases(const upkeep *u, int first, int end) {
  candidate *list = must(calloc((size_t)(end - first) + 1, sizeof *list));
  size_t count = 0;
  for (const named_case *c = u->loaded->items + first; c < u->loaded->items + end; c++)
    if (c->file.target == u->target)
      list[count++] =
          (candidate){c->name, &c->file, is_remarked(&c->file) ? -1 : case_file_elements(&c->file)};
  qsort(list, count, sizeof *list, smallest_first);
  return list;
}

static candidate *order_inputs(const upkeep *u, const string_list *names) {
  candidate *list = must(calloc((size_t)names->count + 1, sizeof *list));
  size_t count = 0;
  for (int i = 0; i < names->count; i++) {
    engine_input input;
    case_file file;
    if (decode_input(names->items[i], u->target, &input, &file))
      list[count++] = (candidate){names->items[i], NULL, case_file_elements(&file)};
  }
  qsort(list, count, sizeof *list, smallest_first);
  return list;
}

static void forget(const upkeep *u) {
  if (u->meter) meter_forget(u->meter);
}

static bool drop(const upkeep *u, const char *name, error *err) {
  return u->dry_run || unlink(name) == 0 || errno == ENOENT ||
         FAIL(err, "cannot remove %s: %s", name, strerror(errno));
}

static bool prune_cases(upkeep *u, error *err) {
  candidate *list = order_cases(u, 0, u->own_cases);
  bool done = true;
  for (const candidate *c = list; done && c->name; c++) {
    u->cases++;
    if (case_adds(u, c->file)) continue;
    done = drop(u, c->name, err);
    json_array_append_new(u->changed_cases, text_to_json(c->name));
  }
  free(list);
  return done;
}

static bool prune_inputs(upkeep *u, error *err) {
  string_list names = list_inputs(u->out, u->target);
  candidate *list = order_inputs(u, &names);
  bool done = true;
  for (const candidate *c = list; done && c->name; c++) {
    engine_input input;
    u->inputs++;
    if (input_adds(u, c->name, &input)) continue;
    done = drop(u, c->name, err);
    u->changed_inputs++;
  }
  free(list);
  list_free(&names);
  return done;
}

static bool same_content(const case_file *a, const case_file *b) {
  if (a->target != b->target ||
      case_hash(&a->target->sig, &a->c) != case_hash(&b->target->sig, &b->c))
    return false;
  json_t *left = case_to_json(a, NULL), *right = case_to_json(b, NULL);
  const bool same = json_equal(left, right);
  json_decref(left);
  json_decref(right);
  return same;
}

/* Whether the corpus has it, or a case that was given before it. */
static bool is_repeat(const upkeep *u, const case_file *file) {
  for (const named_case *c = u->loaded->items; &c->file != file; c++)
    if (same_content(&c->file, file)) return true;
  return false;
}

/* As it was written, and never over another file. */
static bool copy_case(upkeep *u, const char *from, error *err) {
  path name = name_in_corpus(u->corpus, u->target, from, 1);
  for (int n = 2; access(name.text, F_OK) == 0; n++)
    name = name_in_corpus(u->corpus, u->target, from, n);
  json_array_append_new(u->changed_cases, text_to_json(name.text));
  size_t size;
  char *text = read_file(from, MAX_CASE_FILE_BYTES, &size, err);
  const bool copied = text && (u->dry_run || write_file(name.text, text, size, err));
  free(text);
  return copied;
}

static bool merge_cases(upkeep *u, error *err) {
  candidate *own = order_cases(u, 0, u->own_cases);
  candidate *others = order_cases(u, u->own_cases, u->loaded->count);
  for (const candidate *c = own; c->name; c++, u->cases++)
    if (others->name) case_adds(u, c->file);
  bool done = true;
  for (const candidate *c = others; done && c->name; c++)
    if (!is_repeat(u, c->file) && case_adds(u, c->file)) done = copy_case(u, c->name, err);
  free(own);
  free(others);
  return done;
}

static bool merge_inputs(upkeep *u, error *err) {
  const path pool = pool_folder(u->out, u->target->name);
  string_list own = list_folder(pool.text), others = {0};
  for (int i = 0; i < u->folders->count; i++) {
    string_list names = list_inputs(u->folders->items[i], u->target);
    for (int n = 0; n < names.count; n++) list_add(&others, names.items[n]);
    list_free(&names);
  }
  engine_input input;
  u->inputs += own.count;
  for (int i = 0; others.count && i < own.count; i++) input_adds(u, own.items[i], &input);
  candidate *list = order_inputs(u, &others);
  bool done = true;
  for (const candidate *c = list; done && c->name; c++) {
    if (!input_adds(u, c->name, &input) || pool_has(pool.text, &input)) continue;
    done = u->dry_run || pool_add(pool.text, &input, err);
    u->changed_inputs++;
  }
  free(list);
  list_free(&own);
  list_free(&others);
  return done;
}

typedef bool (*upkeep_step)(upkeep *u, error *err);

static bool keep_up(upkeep *u, upkeep_step cases, upkeep_step inputs, error *err) {
  const selection *chosen = u->loaded->targets;
  for (int i = 0; i < chosen->count; i++) {
    u->target = chosen->items[i];
    forget(u);
    if (!cases(u, err)) return false;
    forget(u);
    if (!inputs(u, err)) return false;
  }
  return true;
}

/* A file that is listed twice, through a link, would make itself seem spare. */
static bool check_listed_once(const case_list *cases, error *err) {
  json_t *seen = json_object();
  bool once = true;
  for (const named_case *c = cases->items; once && c < cases->items + cases->count; c++) {
    char *whole = realpath(c->name, NULL);
    once = !whole || is_remarked(&c->file) || !json_object_get(seen, whole) ||
           FAIL(err, "%s is in the corpus twice, through a link; remove the link first", whole);
    if (whole) json_object_set_new_nocheck(seen, whole, json_true());
    free(whole);
  }
  json_decref(seen);
  return once;
}

bool upkeep_prune(upkeep *u, error *err) {
  return check_listed_once(u->loaded, err) && keep_up(u, prune_cases, prune_inputs, err);
}

bool upkeep_merge(upkeep *u, error *err) { return keep_up(u, merge_cases, merge_inputs, err); }
