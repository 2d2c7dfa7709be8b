/* `corpus merge` and `corpus prune`. Case files are weighed against case files only, and inputs
 * against inputs: the pool is a cache, and the corpus must stand without it. */
#include "fuzz/cli/corpus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  campaign *campaign;
  coverage_meter *meter;
  const target *target;
  const char *corpus;
  int own_cases;         /* the bench's first cases, which are the corpus's */
  json_t *changed_cases; /* the files added or removed */
  int cases, inputs;     /* that were there before */
  int changed_inputs;
} upkeep;

typedef struct {
  const char *name;
  const case_file *file; /* NULL for an engine's input */
  int64_t elements;
} candidate;

static int64_t element_count(const case_file *file) {
  int64_t count = 0;
  for (int i = 0; i < file->target->sig.operand_count; i++)
    count += layout_count(&file->c.tensors[i].layout);
  return count;
}

static int smallest_first(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  if (left->elements != right->elements) return left->elements < right->elements ? -1 : 1;
  return strcmp(left->name, right->name);
}

static bool is_remarked(const case_file *file) { return file->has_expect || file->note; }

/* A case that fails is worth keeping whatever it covers. */
static bool case_adds(const upkeep *u, const case_file *file) {
  if (!u->meter) return true;
  const reading r = meter_run(u->meter, &u->campaign->executor, file);
  return r.adds || r.fails || is_remarked(file);
}

static bool input_adds(const upkeep *u, const char *name, engine_input *input) {
  case_file file;
  return decode_input(name, u->target, input, &file) &&
         (!u->meter || meter_run(u->meter, &u->campaign->executor, &file).adds);
}

/* The target's among the bench's cases from `first` to `end`: those that always stay, and then the
 * others, smallest first. The list ends with a NULL name, and the caller frees it. */
static candidate *order_cases(const upkeep *u, int first, int end) {
  candidate *list = must(calloc((size_t)(end - first) + 1, sizeof *list));
  size_t count = 0;
  for (const named_case *c = u->campaign->cases + first; c < u->campaign->cases + end; c++)
    if (c->file.target == u->target)
      list[count++] =
          (candidate){c->name, &c->file, is_remarked(&c->file) ? -1 : element_count(&c->file)};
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
      list[count++] = (candidate){names->items[i], NULL, element_count(&file)};
  }
  qsort(list, count, sizeof *list, smallest_first);
  return list;
}

static void forget(const upkeep *u) {
  if (u->meter) meter_forget(u->meter);
}

static bool drop(const upkeep *u, const char *name, error *err) {
  return u->campaign->options->dry_run || unlink(name) == 0 || errno == ENOENT ||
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
  string_list names = list_inputs(u->campaign->options->out, u->target);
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
  for (const named_case *c = u->campaign->cases; &c->file != file; c++)
    if (same_content(&c->file, file)) return true;
  return false;
}

/* As it was written, and never over another file. */
static bool copy_case(upkeep *u, const char *from, error *err) {
  const char *base = strrchr(from, '/') + 1;
  const path stem = path_of(
      "%s/%s/%s", u->corpus, safe_file_name(u->target->name).text,
      safe_file_name(path_of("%.*s", (int)(strlen(base) - strlen(".json")), base).text).text);
  path name = path_of("%s.json", stem.text);
  for (int n = 2; access(name.text, F_OK) == 0; n++) name = path_of("%s-%d.json", stem.text, n);
  json_array_append_new(u->changed_cases, text_to_json(name.text));
  size_t size;
  char *text = read_file(from, MAX_CASE_FILE_BYTES, &size, err);
  const bool copied =
      text && (u->campaign->options->dry_run || write_file(name.text, text, size, err));
  free(text);
  return copied;
}

static bool merge_cases(upkeep *u, error *err) {
  candidate *own = order_cases(u, 0, u->own_cases);
  candidate *others = order_cases(u, u->own_cases, u->campaign->case_count);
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
  const options *o = u->campaign->options;
  const path pool = pool_folder(o->out, u->target->name);
  string_list own = list_folder(pool.text), others = {0};
  for (int i = 0; i < o->paths.count; i++) {
    string_list names = list_inputs(o->paths.items[i], u->target);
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
    done = o->dry_run || pool_add(pool.text, &input, err);
    u->changed_inputs++;
  }
  free(list);
  list_free(&own);
  list_free(&others);
  return done;
}

typedef bool (*upkeep_step)(upkeep *u, error *err);

typedef struct {
  upkeep_step cases, inputs;
  const char *key, *would; /* what became of the files, and what would */
  int sign;
} upkeep_kind;

static void print_upkeep(const upkeep *u, const upkeep_kind *kind) {
  const options *o = u->campaign->options;
  const int changed = (int)json_array_size(u->changed_cases);
  const int cases = u->cases + kind->sign * changed;
  const int inputs = u->inputs + kind->sign * u->changed_inputs;
  if (o->json) {
    print_json(json_pack("{sisbs{sisisO}s{sisi}}", "layoutfuzz", 1, "dry_run", o->dry_run, "cases",
                         "before", u->cases, "after", cases, kind->key, u->changed_cases, "inputs",
                         "before", u->inputs, "after", inputs));
    return;
  }
  const char *verb = o->dry_run ? kind->would : kind->key;
  for (int i = 0; i < changed; i++)
    printf("%s %s\n", verb, json_string_value(json_array_get(u->changed_cases, (size_t)i)));
  printf("cases in %s: %s %d, making %d\n", u->corpus, verb, changed, cases);
  printf("inputs in %s: %s %d, making %d\n", o->out, verb, u->changed_inputs, inputs);
}

/* Only a corpus that is named, or lies here: never the one that is installed. */
static bool load_own_cases(upkeep *u, error *err) {
  const options *o = u->campaign->options;
  u->corpus = o->corpus ? o->corpus : "corpus";
  const bool loaded =
      o->no_corpus || !is_directory(u->corpus) || campaign_load(u->campaign, u->corpus, err);
  u->own_cases = u->campaign->case_count;
  return loaded;
}

static bool keep_up(upkeep *u, const upkeep_kind *kind, error *err) {
  const campaign *w = u->campaign;
  u->changed_cases = json_array();
  bool done = true;
  for (int i = 0; done && i < w->executor.target_count; i++) {
    if (!w->selected[i]) continue;
    u->target = &w->executor.targets[i];
    forget(u);
    done = kind->cases(u, err);
    forget(u);
    done = done && kind->inputs(u, err);
  }
  if (done) print_upkeep(u, kind);
  json_decref(u->changed_cases);
  return done;
}

/* A file that is listed twice, through a link, would make itself seem spare. */
static bool check_listed_once(const campaign *w, error *err) {
  json_t *seen = json_object();
  bool once = true;
  for (const named_case *c = w->cases; once && c < w->cases + w->case_count; c++) {
    char *whole = realpath(c->name, NULL);
    once = !whole || is_remarked(&c->file) || !json_object_get(seen, whole) ||
           FAIL(err, "%s is in the corpus twice, through a link; remove the link first", whole);
    if (whole) json_object_set_new_nocheck(seen, whole, json_true());
    free(whole);
  }
  json_decref(seen);
  return once;
}

bool corpus_prune(campaign *w, coverage_meter *g, error *err) {
  static const upkeep_kind kind = {prune_cases, prune_inputs, "removed", "would remove", -1};
  const options *o = w->options;
  upkeep u = {.campaign = w, .meter = g};
  if (o->paths.count)
    return FAIL(err, "corpus prune takes its folders as --corpus DIR and --out DIR, not as '%s'",
                o->paths.items[0]);
  if (o->corpus && !is_directory(o->corpus))
    return FAIL(err, "there is no corpus folder %s", o->corpus);
  if (!load_own_cases(&u, err) || !check_listed_once(w, err)) return false;
  if (!is_directory(u.corpus) && !is_directory(o->out))
    return FAIL(err, "there is nothing to prune: no folder %s, and no folder %s", u.corpus, o->out);
  return keep_up(&u, &kind, err);
}

bool corpus_merge(campaign *w, coverage_meter *g, error *err) {
  static const upkeep_kind kind = {merge_cases, merge_inputs, "added", "would add", 1};
  const options *o = w->options;
  upkeep u = {.campaign = w, .meter = g};
  if (!o->paths.count)
    return FAIL(err, "corpus merge needs output folders or corpora to take from");
  if (!load_own_cases(&u, err)) return false;
  for (int i = 0; i < o->paths.count; i++) {
    const char *folder = o->paths.items[i];
    if (!is_directory(folder)) return FAIL(err, "there is no folder %s", folder);
    if (!o->no_corpus && !is_output_folder(folder) && !campaign_load(w, folder, err)) return false;
  }
  return keep_up(&u, &kind, err);
}
