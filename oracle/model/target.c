#include "oracle/model/target.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The size of lf_target in the first release. Later fields read as 0 for older callers. */
#define FIRST_TARGET_SIZE (offsetof(lf_target, line) + sizeof(int))

static target **registry;
static int registry_count;
static int only_number = NONE;
static error first_error;

int target_variant(const target *t, const char *name) {
  for (int v = 0; v < t->variant_count; v++)
    if (strcmp(t->variants[v].name, name) == 0) return v;
  return NONE;
}

static bool check_name(const char *name, size_t size, const char *what, error *err) {
  if (!name || !*name) return FAIL(err, "%s has no name", what);
  if (strlen(name) >= size) return FAIL(err, "%s's name is over %zu bytes long", what, size - 1);
  for (; *name; name++)
    if (iscntrl((unsigned char)*name)) return FAIL(err, "%s's name has a control character", what);
  return true;
}

static bool copy_variants(target *t, const lf_target *from, error *err) {
  if (!from->variants || from->variant_count < 1 || from->variant_count > MAX_VARIANTS)
    return FAIL(err, "a target has 1 to %d variants", MAX_VARIANTS);
  for (const lf_variant *v = from->variants; v < from->variants + from->variant_count; v++) {
    const char *name = !v->name && from->variant_count == 1 ? "kernel" : v->name;
    if (!check_name(name, MAX_NAME, "a variant", err)) return false;
    if (!v->kernel) return FAIL(err, "variant '%s' has no function", name);
    if (target_variant(t, name) != NONE) return FAIL(err, "two variants are named '%s'", name);
    PRINT_TO(t->variants[t->variant_count].name, "%s", name);
    t->variants[t->variant_count++].kernel = v->kernel;
  }
  return true;
}

bool add_refusal_pattern(char *patterns, const char *pattern, const char *origin, error *err) {
  if (!pattern || !*pattern) return true;
  const size_t used = strlen(patterns);
  if (used + 1 + strlen(pattern) >= MAX_REFUSAL)
    return FAIL(err, "%s: the patterns are over %d bytes long", origin, MAX_REFUSAL - 2);
  regex_t compiled;
  const int code = regcomp(&compiled, pattern, REG_EXTENDED);
  if (code != 0) {
    phrase cause;
    regerror(code, &compiled, cause.text, sizeof cause.text);
    return FAIL(err, "%s '%s' is no POSIX extended regular expression: %s", origin, pattern,
                cause.text);
  }
  regfree(&compiled);
  snprintf(patterns + used, MAX_REFUSAL - used, "%s%s", used ? "|" : "", pattern);
  return true;
}

static bool copy_fields(target *t, const lf_target *from, const conventions *rules, error *err) {
  if (!check_name(from->name, MAX_TARGET_NAME, "the target", err)) return false;
  PRINT_TO(t->name, "%s", from->name);
  t->reference = from->reference;
  t->shape_inputs = from->shape_inputs;
  t->rtol = from->rtol;
  t->atol = from->atol;
  t->may_refuse = from->may_refuse;
  if (!(t->rtol >= 0 && t->atol >= 0 && isfinite(t->rtol + t->atol)))
    return FAIL(err, "rtol and atol must be finite and not negative");
  if (!add_refusal_pattern(t->refusal, from->refusal, "refusal", err)) return false;
  if (!from->signature) return FAIL(err, "the target has no signature");
  return copy_variants(t, from, err) && signature_parse_under(&t->sig, from->signature, rules, err);
}

static bool locate(const target *t, error *err) {
  if (t->name[0]) error_prefix(err, "target '%s'", t->name);
  return t->file[0] && FAIL_AT(err, "%s:%d", t->file, t->line);
}

bool target_init(target *t, const lf_target *declared, const conventions *rules, error *err) {
  memset(t, 0, sizeof *t);
  if (!declared || declared->size < FIRST_TARGET_SIZE)
    return FAIL(err, "lf_register() needs a target whose .size is sizeof(lf_target)");
  lf_target from = {0};
  memcpy(&from, declared, declared->size < sizeof from ? declared->size : sizeof from);
  PRINT_TO(t->file, "%s", from.file ? from.file : "");
  t->line = from.line;
  return copy_fields(t, &from, rules, err) || locate(t, err);
}

static bool is_unique(const target *t, error *err) {
  for (int i = 0; i < registry_count; i++) {
    const target *other = registry[i];
    if (!other || other->name[0] != t->name[0] || strcmp(other->name, t->name) != 0) continue;
    error_set(err, "another target has this name");
    if (other->file[0]) APPEND(err->text, ", at %s:%d", other->file, other->line);
    return locate(t, err);
  }
  return true;
}

static target *add_target(const lf_target *declared, const conventions *rules, bool is_listed,
                          error *err) {
  target *t = must(malloc(sizeof *t));
  if (!target_init(t, declared, rules, err) || (is_listed && !is_unique(t, err)) ||
      !add_refusal_pattern(t->refusal, getenv(REFUSAL_VARIABLE), REFUSAL_VARIABLE, err)) {
    free(t);
    return NULL;
  }
  t->number = registry_count;
  *LIST_PUSH(registry, registry_count) = t;
  return t;
}

target *register_under(const lf_target *declared, const conventions *rules) {
  if (first_error.text[0]) return NULL;
  error err;
  target *t = add_target(declared, rules, true, &err);
  if (!t) first_error = err;
  return t;
}

target *register_variation(const lf_target *declared, const conventions *rules, error *err) {
  return add_target(declared, rules, false, err);
}

void unregister_from(int number) {
  while (registry_count > number) free(registry[--registry_count]);
}

/* A target takes 48 KB, and a fork copies the page tables of all private memory. So one that never
 * changes goes into shared memory, read-only. */
static target *share(const target *t) {
  enum { A_BLOCK = 64 };
  static target *block;
  static int used = A_BLOCK;
  const size_t bytes = A_BLOCK * sizeof *block;
  if (used == A_BLOCK) {
    block = mmap(NULL, bytes, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    used = 0;
  }
  if (block == MAP_FAILED || mprotect(block, bytes, PROT_READ | PROT_WRITE) != 0)
    die("out of memory");
  block[used] = *t;
  mprotect(block, bytes, PROT_READ);
  return &block[used++];
}

void lf_register(const lf_target *declared) {
  if (only_number != NONE && registry_count != only_number) {
    *LIST_PUSH(registry, registry_count) = NULL;
    return;
  }
  AUTO_FREE target *t = register_under(declared, c_conventions());
  if (t) registry[t->number] = share(t);
}

void register_only(int number) { only_number = number; }

int registered_count(void) { return registry_count; }
const target *registered_target(int index) { return registry[index]; }
const char *registration_error(void) { return first_error.text[0] ? first_error.text : NULL; }
