/* Writes every Python reproducer, from the case and a plan (see repro_plan.h).
 *
 * The script defines run(), which calls the function and lists all that is to be compared. For each
 * call of the witness it makes contiguous tensors with the values, runs on copies of them, runs on
 * views with the case's layouts, and compares the two lists. A view usually lies in a storage of
 * bytes, and is tried with four fillers around it. --plain makes it a slice of a tensor instead,
 * filled with the one filler that showed the fault, unless that might hide the fault.
 *
 * Each argument's JSON object holds the fields for the forms that are written for it. */
#include "fuzz/explain/recipe.h"
#include "fuzz/explain/repro.h"
#include "fuzz/explain/repro_parts.h"
#include "fuzz/explain/repro_plan.h"
#include "oracle/memory/storage.h"

#include <inttypes.h>
#include <string.h>

enum {
  MOST_LISTED = 4096,         /* elements. More go into a string, which Python compiles quickly */
  MOST_VALUE_CHARS = 1 << 26, /* for one tensor */
  REPEATED = 251 /* elements that stand for too many; a prime, which few shapes share */
};

typedef struct {
  const json_t *plan;
  bool plain;
  json_t *tensors[MAX_TENSORS]; /* each operand's argument; NULL for a result that is returned */
  json_t *first_tensor;         /* its framework compares the results */
  json_t *helpers, *notes;      /* sets of texts, as the keys of an object */
  bool has_rare_dtypes;         /* some that the frameworks' own comparisons do not take */
  bool needs_pages;             /* a clause asks for more alignment than allocators give */
  uint32_t overwritten;         /* a bit for each input whose storage an output shares */
  text_buffer calls;
} script;

/* The parts of one call's text. */
typedef struct {
  text_buffer views, checks, storage_checks;
  bool has_fill_loop;
} call_text;

static const char *expand(text_buffer *out, const json_t *fields, const char *form) {
  for (const char *open; (open = strchr(form, '{'));) {
    const size_t length = strcspn(open + 1, "}");
    const path key = path_of("%.*s", (int)length, open + 1);
    const json_t *value = json_object_get(fields, key.text);
    text_add(out, "%.*s%s", (int)(open - form), form, value ? json_string_value(value) : "{");
    form = open + 1 + (value ? length + 1 : 0);
  }
  return text_add(out, "%s", form);
}

#define NOTE(s, ...) add_to_set((s)->notes, json_sprintf(__VA_ARGS__))

static void add_to_set(json_t *set, json_t *text) {
  json_object_set_new(set, json_string_value(text), text);
}

/* Sets a field to what a form gives. */
static void derive(json_t *fields, const char *key, const char *form_key) {
  TEXT_BUFFER(text);
  SET_TEXT(fields, key, "%s", expand(&text, fields, text_at(fields, form_key)));
}

/* In a framework without opaque dtypes, an element's bytes are one more, last, dim. */
static bool has_byte_dim(const json_t *fields, dtype type) {
  return dtype_is_opaque(type) && !json_object_get(fields, "opaque_tensor");
}

/* Sets a field to a list of the numbers, each divided by `unit`, and then `last` unless it is 0. */
static void set_list(json_t *fields, const char *key, const int64_t *numbers, int count,
                     int64_t unit, int64_t last) {
  TEXT_BUFFER(list);
  text_add(&list, "%s", numbers_text(numbers, count, unit).text);
  if (last) text_join(&list, ", ", "%" PRId64, last);
  SET_TEXT(fields, key, "[%s]", text_of(&list));
}

/* Whether a tensor from the framework's allocator may be outside the operand's contract. */
static bool needs_own_storage(const operand *o) { return o->alignment || o->overread; }

/* `bare` leaves out the float("...") or complex("...") around what has no exact literal. */
static void write_element(text_buffer *out, dtype type, const void *values, int64_t index,
                          bool bare) {
  if (dtype_is_exact(type)) {
    const int64_t integer = load_integer(type, values, index);
    if (DTYPES[type].kind == KIND_UNSIGNED)
      text_add(out, "%" PRIu64, (uint64_t)integer & UINT64_MAX >> (64 - 8 * DTYPES[type].bytes));
    else
      text_add(out, "%" PRId64, integer);
    return;
  }
  const bool is_complex = DTYPES[type].parts == 2;
  phrase number = real_text(type, load_real(type, values, index * DTYPES[type].parts));
  if (is_complex) {
    const phrase imaginary = real_text(type, load_real(type, values, 2 * index + 1));
    APPEND(number.text, "%s%sj", imaginary.text[0] == '-' ? "" : "+", imaginary.text);
  }
  if (bare || !strpbrk(number.text, "nj"))
    text_add(out, "%s", number.text);
  else
    text_add(out, "%s(\"%s\")", is_complex ? "complex" : "float", number.text);
}

/* False if the text has become too long. */
static bool write_list(text_buffer *out, dtype type, const void *values, int64_t count) {
  const bool as_string = count > MOST_LISTED;
  const char *reader = dtype_is_exact(type) ? "int" : DTYPES[type].parts == 2 ? "complex" : "float";
  text_add(out, as_string ? "[*map(%s, \"\"\"\n" : "[", reader);
  for (int64_t i = 0; i < count && out->length < MOST_VALUE_CHARS; i++) {
    write_separator(out, i, as_string ? " " : ", ", as_string ? "\n" : ",\n    ");
    write_element(out, type, values, i, as_string);
  }
  text_add(out, as_string ? "\"\"\".split())]" : "]");
  return out->length < MOST_VALUE_CHARS;
}

/* A contiguous tensor with the operand's values; zeros for an output. */
static void write_values(script *s, const repro_call *call, int index) {
  json_t *fields = s->tensors[index];
  const case_tensor *tensor = &call->given->tensors[index];
  const layout *l = &tensor->layout;
  const bool is_opaque = dtype_is_opaque(tensor->type);
  const dtype type = fill_dtype(tensor->type);
  const int64_t count = is_opaque ? tensor_bytes(tensor) : layout_count(l);
  const char *name = text_at(fields, "name"), *values = call->inputs->of[index];
  if (is_absent(&call->given->bound, index)) {
    expand(&s->calls, fields, "{name} = None\n");
    return;
  }
  TEXT_BUFFER(list);
  if (!is_read(&call->sig->operands[index])) {
    text_add(&list, "[0] * %" PRId64, count);
  } else if (!write_list(&list, type, values, count)) {
    list.length = 0;
    write_list(&list, type, values, REPEATED);
    text_add(&list, " * %" PRId64 " + ", count / REPEATED);
    write_list(&list, type, values, count % REPEATED);
    NOTE(s,
         "the %" PRId64 " values of %s are too many to hold, so the first %d repeat; a fault that "
         "needs the others will not show",
         count, name, REPEATED);
  }
  if (tensor->has_fill) NOTE(s, "the gaps of %s do not hold the case's own fill", name);
  SET_TEXT(fields, "values", "%s", list.chars);
  const bool byte_dim = has_byte_dim(fields, tensor->type);
  SET_TEXT(fields, "item", "%" PRId64, l->item);
  SET_TEXT(fields, "dtype", "%s", text_at(json_object_get(fields, "dtypes"), DTYPES[type].name));
  if (is_opaque && !byte_dim) derive(fields, "dtype", "opaque_dtype");
  set_list(fields, "shape", l->shape, l->rank, 1, byte_dim ? l->item : 0);
  derive(fields, "made", is_opaque && !byte_dim ? "opaque_tensor" : "tensor");
  expand(&s->calls, fields, "{name} = {made}\n");
}

static void set_layout_fields(json_t *fields, const signature *sig, const test_case *c, int index) {
  const case_tensor *tensor = &c->tensors[index];
  const layout *l = &tensor->layout;
  const int64_t bytes = shared_storage_bytes(sig, c, index);
  SET_TEXT(fields, "size", "%" PRId64, bytes);
  SET_TEXT(fields, "filled", "%s", bytes > MOST_FILLED / 2 ? "[: 1 << 24]" : "");
  const bool byte_dim = has_byte_dim(fields, tensor->type);
  const int64_t unit = byte_dim ? 1 : l->item;
  set_list(fields, "strides", l->strides, l->rank, unit, byte_dim);
  SET_TEXT(fields, "offset", "%" PRId64, l->offset / unit);
  set_list(fields, "byte_strides", l->strides, l->rank, 1, byte_dim);
  SET_TEXT(fields, "byte_offset", "%" PRId64, l->offset);
  SET_TEXT(fields, "lazy", "%s%s", tensor->conj ? ".conj()" : "",
           tensor->neg ? "._neg_view()" : "");
  SET_TEXT(fields, "view_dtype", tensor->swapped ? "np.dtype(%s).newbyteorder()" : "%s",
           text_at(fields, "dtype"));
  SET_TEXT(fields, "recipe", "%s%s", tensor->traits ? "  # " : "",
           tensor->traits ? recipe_for(l).text : "");
  /* PyTorch refuses to write to a broadcast dim, so only its first index is written. */
  TEXT_BUFFER(part);
  for (int d = 0; d < l->rank; d++)
    text_join(&part, ", ", "%s", l->shape[d] > 1 && l->strides[d] == 0 ? ":1" : ":");
  const bool is_broadcast = strchr(text_of(&part), '1') != NULL;
  SET_TEXT(fields, "part", "%s", is_broadcast ? part.chars : "...");
  SET_TEXT(fields, "source", is_broadcast ? "%s[%s]" : "%s", text_at(fields, "name"), part.chars);
}

/* Whether a copy of the operand's values will do for it. */
static bool is_ordinary(const signature *sig, const test_case *c, int index) {
  const case_tensor *tensor = &c->tensors[index];
  return !flags_of(tensor) && tensor->layout.offset == 0 &&
         has_row_major_strides(&tensor->layout) && !needs_own_storage(&sig->operands[index]);
}

/* Sets the field "made" to a view of a filled tensor. False if that might not show the fault. */
static bool make_plain_view(json_t *fields, const repro_call *call, const test_case *c, int index) {
  const case_tensor *tensor = &c->tensors[index];
  const traits shown = tensor->traits | tensor->forced;
  const layout *l = &tensor->layout;
  const outcome *seen = &call->found->outcome;
  /* NumPy aligns its arrays to 16 bytes only, so such an offset might align the view by chance. */
  const bool needs_alignment = l->offset && l->offset % 16 == 0;
  /* Either value of a bool might be the right one, so no one filler shows that it is unwritten. */
  const bool is_input = is_read(&call->sig->operands[index]);
  if (!is_input && DTYPES[tensor->type].kind == KIND_BOOL) return false;
  if (needs_own_storage(&call->sig->operands[index]) || dtype_is_opaque(tensor->type)) return false;
  if (!json_object_get(fields, "full") || is_side_effect(seen->verdict) || needs_alignment ||
      shown & (TRAIT_MISALIGNED | TRAIT_SWAPPED) || has_byte_strides(l) ||
      layout_end(l) > MOST_FILLED)
    return false;
  const int pass = (seen->pass + (c != call->given)) % PASS_COUNT;
  const pattern *filler =
      is_input ? gap_filler(tensor->type, pass, index) : output_filler(tensor->type, pass);
  TEXT_BUFFER(text);
  write_element(&text, tensor->type, filler->bytes, 0, false);
  SET_TEXT(fields, "filler", "%s", text.chars);
  int64_t extents[MAX_RANK];
  recipe steps;
  const bool is_slice =
      !(shown & TRAIT_BROADCAST) && recipe_steps(l, text_at(fields, "permute"), extents, &steps);
  if (!is_slice) extents[0] = layout_end(l) / l->item;
  SET_TEXT(fields, "extents", "[%s]", numbers_text(extents, is_slice ? l->rank : 1, 1).text);
  derive(fields, "storage", "full");
  derive(fields, "made", is_slice ? "storage" : "flat_view");
  SET_TEXT(fields, "made", "%s%s%s", text_at(fields, "made"), is_slice ? steps.text : "",
           text_at(fields, "lazy"));
  if (is_slice) SET_TEXT(fields, "recipe", "%s", "");
  return true;
}

/* Writes a view of `storage`, or if that is NULL the view in the field "made". With `has_values`
 * it also copies the operand's values into it. */
static void write_view(text_buffer *out, json_t *fields, const char *variable, const char *storage,
                       bool has_values) {
  SET_TEXT(fields, "view", "%s", variable);
  if (storage) {
    SET_TEXT(fields, "storage", "%s", storage);
    derive(fields, "made", "make_view");
  }
  derive(fields, "assignment", "assign");
  expand(out, fields,
         has_values ? "{view} = {made}{recipe}\n{assignment}\n" : "{view} = {made}{recipe}\n");
}

static void write_storage(script *s, text_buffer *out, json_t *fields, const char *variable,
                          const char *fill) {
  json_t *paged = s->needs_pages ? json_object_get(fields, "page_storage_helper") : NULL;
  add_to_set(s->helpers, json_incref(paged ? paged : json_object_get(fields, "storage_helper")));
  SET_TEXT(fields, "fill", "%s", fill);
  derive(fields, "allocated", "allocate");
  text_add(out, "%s = %s\n", variable, text_at(fields, "allocated"));
}

/* Sets the field "expected_on" to the operand of the run that gives the expected results. */
static void write_twin(script *s, const repro_call *call, int index) {
  json_t *fields = s->tensors[index];
  const bool absent = is_absent(&call->given->bound, index);
  derive(fields, "expected_on", absent ? "name" : "copy");
  if (absent || is_ordinary(call->sig, &call->twin, index)) return;
  set_layout_fields(fields, call->sig, &call->twin, index);
  const bool is_plain = s->plain && make_plain_view(fields, call, &call->twin, index);
  const char *storage = is_plain ? NULL : text_at(fields, "own_storage");
  if (storage) write_storage(s, &s->calls, fields, storage, "0");
  write_view(&s->calls, fields, text_at(fields, "own_view"), storage, true);
  SET_TEXT(fields, "expected_on", "%s", text_at(fields, "own_view"));
}

static json_t *comparison_helper(const script *s, const json_t *fields) {
  const char *text = text_at(fields, "comparison_helper");
  const int heading = (int)strcspn(text, "\n") + (*text != '\0');
  return json_sprintf("%.*s%s%s", heading, text,
                      s->has_rare_dtypes ? text_at(fields, "rare_dtype_lines") : "",
                      text + heading);
}

/* Sets the field "assertion" to a statement that compares the variables `got` and `want`. */
static void make_assertion(script *s, json_t *fields, const char *got, const char *want,
                           tolerance allowed) {
  const bool is_exact = allowed.relative == 0 && allowed.absolute == 0;
  SET_TEXT(fields, "got", "%s", got);
  SET_TEXT(fields, "want", "%s", want);
  SET_TEXT(fields, "rtol", "%.3g", allowed.relative);
  SET_TEXT(fields, "atol", "%.3g", allowed.absolute);
  SET_TEXT(fields, "assert_agrees", "assert_agrees({got}, {want}, rtol={rtol}, atol={atol})");
  const bool needs_helper = !s->plain || !json_object_get(fields, "assert_close") ||
                            flag_at(s->plan, "has_bytes") || s->has_rare_dtypes ||
                            (allowed.relative == 0 && !is_exact);
  if (needs_helper) add_to_set(s->helpers, comparison_helper(s, fields));
  derive(fields, "assertion",
         needs_helper ? "assert_agrees"
         : is_exact   ? "assert_equal"
                      : "assert_close");
}

/* Makes the operands that lie in the storage of `holder`, and sets their fields "actual_on". */
static void write_views(script *s, const repro_call *call, int holder, call_text *text) {
  const signature *sig = call->sig;
  const outcome *seen = &call->found->outcome;
  json_t *own = s->tensors[holder];
  bool is_shared = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (call->given->tensors[i].alias != holder) continue;
    is_shared = true;
    if (is_written(&sig->operands[i])) s->overwritten |= 1U << holder;
  }
  const bool is_odd = is_shared || !is_ordinary(sig, call->given, holder);
  const bool watch_all = flag_at(s->plan, "watch_all");
  const bool absent = is_absent(&call->given->bound, holder);
  derive(own, "actual_on", absent ? "name" : "copy");
  const bool shows_fault = seen->operand == holder && seen->verdict != VERDICT_WRONG_VALUE;
  if (absent || (!is_odd && !watch_all && !shows_fault)) return;

  set_layout_fields(own, sig, call->given, holder);
  const bool is_plain = s->plain && !is_shared && make_plain_view(own, call, call->given, holder);
  const char *storage = is_plain ? NULL : text_at(own, "own_storage");
  const bool checks_gaps = storage && (watch_all || seen->verdict == VERDICT_STRAY_WRITE);
  if (storage) write_storage(s, &text->views, own, storage, text_at(own, "fill_variable"));
  if (checks_gaps)
    write_storage(s, &text->storage_checks, own, text_at(own, "untouched"),
                  text_at(own, "fill_variable"));
  text->has_fill_loop |= storage != NULL;
  if (shared_storage_bytes(sig, call->given, holder) > MOST_FILLED)
    NOTE(s, "only the first 16 MiB of %s are filled and checked", storage);
  for (int i = 0; i < sig->operand_count; i++) {
    json_t *fields = s->tensors[i];
    if (storage_holder(call->given, i) != holder) continue;
    if (i != holder) set_layout_fields(fields, sig, call->given, i);
    write_view(&text->views, fields, text_at(fields, "own_view"), storage,
               is_read(&sig->operands[i]));
    if (call->given->tensors[i].readonly)
      expand(&text->views, fields, "{own_view}.flags.writeable = False\n");
    SET_TEXT(fields, "actual_on", "%s", text_at(fields, "own_view"));
    if (!checks_gaps) continue;
    /* With the same values written to both, the two storages can differ only in their gaps. */
    SET_TEXT(fields, "storage", "%s", text_at(fields, "each_storage"));
    derive(fields, "view", "make_view");
    derive(fields, "assignment", "assign");
    text_add(&text->storage_checks, "for %s in (%s, %s):\n    %s\n", text_at(fields, "storage"),
             storage, text_at(own, "untouched"), text_at(fields, "assignment"));
  }
  if (checks_gaps) {
    SET_TEXT(own, "storage", "%s", storage);
    derive(own, "same", "same_bytes");
    expand(&text->storage_checks, own,
           "assert {same}, \"memory outside the elements of {name} was written\"\n");
  }
  if (!is_shared && !is_written(&sig->operands[holder]) &&
      (watch_all || seen->verdict == VERDICT_INPUT_MODIFIED)) {
    make_assertion(s, own, text_at(own, "own_view"), text_at(own, "name"), (tolerance){0});
    expand(&text->checks, own, "{assertion}  # an input must stay as it is\n");
  }
}

/* "a, b", from one field of each argument. A scalar has only its name. */
static void write_arguments(text_buffer *out, const json_t *plan, const char *key) {
  EACH_AT(argument, plan, "arguments") {
    text_add(out, "%s%s", argument_index ? ", " : "",
             text_at(argument, json_object_get(argument, key) ? key : "name"));
  }
}

static void write_indented(text_buffer *out, const char *indent, const char *lines) {
  for (size_t length; (length = strcspn(lines, "\n")); lines += length + (lines[length] != '\0'))
    text_add(out, "%s%.*s\n", indent, (int)length, lines);
}

static void write_comparison(script *s, const repro_call *call, text_buffer *out) {
  json_t *fields = s->first_tensor;
  make_assertion(s, fields, text_at(fields, "got_variable"), text_at(fields, "want_variable"),
                 repro_tolerance(call));
  text_add(out, "%s", text_at(s->plan, "before_actual"));
  expand(out, fields, "{actual} = run(");
  write_arguments(out, s->plan, "actual_on");
  expand(out, fields,
         flag_at(s->plan, "count_varies") ? ")\nassert len({actual}) == len({expected})\n" : ")\n");
  expand(out, fields, "for {got}, {want} in zip({actual}, {expected}):\n");
  if (flag_at(s->plan, "has_texts"))
    expand(out, fields,
           "    if isinstance({want}, str):\n"
           "        assert {got} == {want}, ({got}, {want})\n"
           "        continue\n");
  if (length_at(s->plan,
                "reference_body")) { /* whose results may be of another framework or dtype */
    derive(fields, "converted", "like_result");
    expand(out, fields, "    {want} = {converted}\n");
  }
  expand(out, fields, "    {assertion}\n");
}

static void write_call(void *context, const repro_call *call) {
  script *s = context;
  const signature *sig = call->sig;
  text_buffer *out = &s->calls;
  if (call->number) text_add(out, "\n");
  EACH_AT(argument, s->plan, "arguments") {
    const int symbol_index = signature_symbol(sig, text_at(argument, "scalar"));
    if (symbol_index == NONE) {
      write_values(s, call, (int)integer_at(argument, "operand"));
      continue;
    }
    expand(out, argument, "{name} = ");
    if (sig->symbols[symbol_index].is_bool)
      text_add(out, "%s", call->given->bound.values[symbol_index].integer ? "True" : "False");
    else
      write_element(out, sig->symbols[symbol_index].kind == SYMBOL_REAL ? DTYPE_F64 : DTYPE_I64,
                    call->given->bound.values, symbol_index, false);
    text_add(out, "\n");
  }
  for (int i = 0; i < sig->operand_count; i++)
    if (s->tensors[i]) write_twin(s, call, i);
  text_add(out, "%s", text_at(s->plan, "before_expected"));
  expand(out, s->first_tensor,
         length_at(s->plan, "reference_body") ? "{expected} = run_reference("
                                              : "{expected} = run(");
  write_arguments(out, s->plan, "expected_on");
  text_add(out, ")\n");

  call_text text = {0};
  for (int i = 0; i < sig->operand_count; i++)
    if (s->tensors[i] && call->given->tensors[i].alias == NONE) write_views(s, call, i, &text);
  write_comparison(s, call, &text.views);
  text_add(&text.views, "%s%s", text_of(&text.checks), text_of(&text.storage_checks));
  if (text.has_fill_loop)
    expand(out, s->first_tensor,
           "for {fill_variable} in (0x00, 0x7B, 0xFB, 0xFF):  # around the elements: 0, huge, "
           "-huge, NaN\n");
  write_indented(out, text.has_fill_loop ? "    " : "", text.views.chars);
  text_free(&text.views), text_free(&text.checks), text_free(&text.storage_checks);
}

static void write_run(text_buffer *out, const script *s, const signature *sig, const char *name,
                      const char *body) {
  text_add(out, "def %s(", name);
  write_arguments(out, s->plan, "name");
  text_add(out, "):\n");
  EACH_AT(statement, s->plan, body) text_add(out, "    %s\n", json_string_value(statement));
  TEXT_BUFFER(results);
  add_joined(&results, json_object_get(s->plan, "results"), ", ");
  EACH_AT(argument, s->plan, "arguments") {
    if (flag_at(argument, "compared") && !(s->overwritten >> integer_at(argument, "operand") & 1))
      text_join(&results, ", ", "%s", text_at(argument, "name"));
  }
  text_add(out,
           has_optional_tensor(sig) ? "    return [part for part in [%s] if part is not None]\n"
                                    : "    return [%s]\n",
           text_of(&results));
}

static bool has_rare_dtypes(const script *s, const witness *found) {
  for (int n = 0; n <= found->file.before_count; n++)
    for (int i = 0; i < found->file.target->sig.operand_count; i++) {
      const dtype type = (n ? &found->file.before[n - 1] : &found->file.c)->tensors[i].type;
      const bool is_unsigned = DTYPES[type].kind == KIND_UNSIGNED;
      const char *framework = text_at(s->first_tensor, "framework");
      if (dtype_is_opaque(type) || is_eight_bit_float(type) ||
          (is_unsigned && DTYPES[type].bytes > 1 && strcmp(framework, "numpy") != 0))
        return true;
    }
  return false;
}

/* Gives each tensor its framework's forms, and the names of the script's own variables. */
static void prepare_fields(script *s) {
  static const char *const variables[][2] = {{"fill_variable", "fill"}, {"got_variable", "got"},
                                             {"want_variable", "want"}, {"actual", "actual"},
                                             {"expected", "expected"},  {"untouched", "untouched"},
                                             {"each_storage", "memory"}};
  json_t *taken = json_object_get(s->plan, "taken");
  json_auto_t *shared = json_object();
  for (int i = 0; i < COUNT_OF(variables); i++)
    json_object_set_new(shared, variables[i][0], take_name(taken, variables[i][1], ""));
  EACH_AT(fields, s->plan, "arguments") {
    if (json_object_get(fields, "scalar")) continue;
    const char *framework = text_at(fields, "framework");
    s->tensors[integer_at(fields, "operand")] = fields;
    if (!s->first_tensor) s->first_tensor = fields;
    json_object_update(fields, shared);
    json_object_update(fields, json_object_get(json_object_get(s->plan, "frameworks"), framework));
    json_object_update_new(fields, builtin_forms(framework));
    json_object_set_new(fields, "own_view", take_name(taken, text_at(fields, "name"), "_view"));
    json_object_set_new(fields, "own_storage",
                        take_name(taken, text_at(fields, "name"), "_storage"));
  }
}

char *repro_in_python(executor *ex, const witness *found, const char *framework, bool plain,
                      error *err) {
  json_auto_t *plan =
      framework ? plan_with_blank(found, framework, plain, err) : plan_from_worker(ex, found, err);
  if (!plan) return NULL;
  json_auto_t *helpers = json_object(), *notes = json_object();
  script s = {.plan = plan, .plain = plain, .helpers = helpers, .notes = notes};
  prepare_fields(&s);
  s.has_rare_dtypes = has_rare_dtypes(&s, found);
  s.needs_pages = largest_alignment(&found->file.target->sig) > 16;
  const char *stray_checker = found->outcome.reported ? text_at(plan, "stray_checker") : "";
  if (found->outcome.verdict == VERDICT_STRAY_READ && found->outcome.values == VALUES_RIGHT &&
      !*stray_checker)
    NOTE(&s, "a read outside the elements shows here only if it changes a result");
  const bool written = write_each_call(ex, found, write_call, &s, err);

  TEXT_BUFFER(out);
  const char *gap = plain ? "\n" : "\n\n";
  write_heading(&out, "#", found, plain);
  text_add(&out, "%s\n%s", text_at(plan, "preamble"), gap);
  if (found->outcome.fake_strides) text_add(&out, "%s%s", text_at(plan, "promise_checker"), gap);
  if (*stray_checker) text_add(&out, "%s%s", stray_checker, gap);
  EACH_MEMBER(text, unused, helpers) text_add(&out, "%s%s", text, gap);
  write_run(&out, &s, &found->file.target->sig, "run", "body");
  text_add(&out, "%s", gap);
  if (length_at(plan, "reference_body")) {
    write_run(&out, &s, &found->file.target->sig, "run_reference", "reference_body");
    text_add(&out, "%s", gap);
  }
  EACH_MEMBER(text, unused, notes) text_add(&out, "print(\"Left out: %s.\")\n", text);
  text_add(&out, "%sprint(\"ok\")\n", text_of(&s.calls));
  text_free(&s.calls);
  return written ? text_take(&out) : NULL;
}
