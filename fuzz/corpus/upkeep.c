/* Merges and prunes cases and inputs by what they cover. */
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

static bool always_stays(const case_file *file) { return file->has_expect || file->note; }

/* A case that fails is worth keeping whatever it covers. */
static bool case_adds(const upkeep *u, const case_file *file) {
  if (!u->meter) return true;
  const reading r = meter_run(u->meter, u->executor, file);
  return r.adds || r.fails || always_stays(file);
}

static bool input_adds(const upkeep *u, const char *name, engine_input *input) {
  case_file file;
  return decode_input(name, u->target, input, &file) &&
         (!u->meter || meter_run(u->meter, u->executor, &file).adds);
}

/* Lists the target's cases among those loaded from `first` to `end`: those that always stay, and
 * then the others, smallest first. The list ends with a NULL name, and the caller frees it. */
static candidate *order_cases(const upkeep *u, int first, int end) {
  candidate *list = must(calloc((size_t)(end - first) + 1, sizeof *list));
  size_t count = 0;
  for (const named_case *c = u->loaded->items + first; c < u->loaded->items + end; c++)
    if (is_same_example(c->file.target, u->target))
      list[count++] = (candidate){
          c->name, &c->file,
          always_stays(&c->file) ? -1 : total_elements(&c->file.target->sig, &c->file.c)};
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
      list[count++] = (candidate){names->items[i], NULL, total_elements(&u->target->sig, &file.c)};
  }
  qsort(list, count, sizeof *list, smallest_first);
  return list;
}

static bool drop(const upkeep *u, const char *name, error *err) {
  return u->dry_run || unlink(name) == 0 || errno == ENOENT ||
         FAIL(err, "cannot remove %s: %s", name, strerror(errno));
}

static bool prune_cases(upkeep *u, error *err) {
  AUTO_FREE candidate *list = order_cases(u, 0, u->own_cases);
  for (const candidate *c = list; c->name; c++, u->cases++) {
    if (case_adds(u, c->file)) continue;
    if (!drop(u, c->name, err)) return false;
    json_array_append_new(u->changed_cases, text_to_json(c->name));
  }
  return true;
}

static bool prune_inputs(upkeep *u, error *err) {
  AUTO_LIST names = list_inputs(u->out, u->target);
  AUTO_FREE candidate *list = order_inputs(u, &names);
  for (const candidate *c = list; c->name; c++, u->inputs++) {
    engine_input input;
    if (input_adds(u, c->name, &input)) continue;
    if (!drop(u, c->name, err)) return false;
    u->changed_inputs++;
  }
  return true;
}

/* Whether the corpus has it, or a case that was given before it. */
static bool is_repeat(const upkeep *u, const case_file *file) {
  const signature *sig = &file->target->sig;
  for (const named_case *c = u->loaded->items; &c->file != file; c++) {
    if (c->file.target != file->target || case_hash(sig, &c->file.c) != case_hash(sig, &file->c))
      continue;
    json_auto_t *earlier = case_to_json(&c->file, NULL), *own = case_to_json(file, NULL);
    if (json_equal(earlier, own)) return true;
  }
  return false;
}

/* Copies the file byte for byte, under a name that is not yet in the corpus. */
static bool copy_case(upkeep *u, const char *from, error *err) {
  path name = name_in_corpus(u->corpus, u->target, from, 1);
  for (int n = 2; access(name.text, F_OK) == 0; n++)
    name = name_in_corpus(u->corpus, u->target, from, n);
  json_array_append_new(u->changed_cases, text_to_json(name.text));
  size_t size;
  AUTO_FREE char *text = read_file(from, MAX_CASE_FILE_BYTES, &size, err);
  return text && (u->dry_run || write_file(name.text, text, size, err));
}

static bool merge_cases(upkeep *u, error *err) {
  AUTO_FREE candidate *own = order_cases(u, 0, u->own_cases);
  AUTO_FREE candidate *others = order_cases(u, u->own_cases, u->loaded->count);
  for (const candidate *c = own; c->name; c++, u->cases++)
    if (others->name) case_adds(u, c->file);
  for (const candidate *c = others; c->name; c++)
    if (!is_repeat(u, c->file) && case_adds(u, c->file) && !copy_case(u, c->name, err))
      return false;
  return true;
}

static bool merge_inputs(upkeep *u, error *err) {
  const path pool = pool_folder(u->out, u->target->name);
  AUTO_LIST own = list_folder(pool.text), others = {0};
  for (int i = 0; i < u->folders->count; i++) {
    AUTO_LIST names = list_inputs(u->folders->items[i], u->target);
    list_extend(&others, &names);
  }
  engine_input input;
  u->inputs += own.count;
  for (int i = 0; others.count && i < own.count; i++) input_adds(u, own.items[i], &input);
  AUTO_FREE candidate *list = order_inputs(u, &others);
  for (const candidate *c = list; c->name; c++) {
    if (!input_adds(u, c->name, &input) || pool_has(pool.text, &input)) continue;
    if (!u->dry_run && !pool_add(pool.text, &input, err)) return false;
    u->changed_inputs++;
  }
  return true;
}

/* A file that is listed twice, through a link, would seem to add nothing, and be removed. */
static bool check_listed_once(const case_list *cases, error *err) {
  json_auto_t *seen = json_object();
  for (const named_case *c = cases->items; c < cases->items + cases->count; c++) {
    AUTO_FREE char *whole = realpath(c->name, NULL);
    if (whole && !always_stays(&c->file) && json_object_get(seen, whole))
      return FAIL(err, "%s is in the corpus twice, through a link; remove the link first", whole);
    if (whole) json_object_set_new_nocheck(seen, whole, json_true());
  }
  return true;
}

bool upkeep_run(upkeep *u, error *err) {
  if (!u->merges && !check_listed_once(u->loaded, err)) return false;
  for (int i = 0; i < u->loaded->targets->count; i++) {
    u->target = u->loaded->targets->items[i];
    if (u->meter) meter_forget(u->meter);
    if (!(u->merges ? merge_cases(u, err) : prune_cases(u, err))) return false;
    if (u->meter) meter_forget(u->meter);
    if (!(u->merges ? merge_inputs(u, err) : prune_inputs(u, err))) return false;
  }
  return true;
}
