/* Declares Python's targets to the core. */
#include "python/native/bridge.h"

#include "fuzz/generate/draw.h"
#include "oracle/model/target.h"

#include <string.h>

static struct {
  int count;
  conventions rules;
  operand_set gradients[MAX_TENSORS];
  const void *example[MAX_TENSORS];
  bool has_own_layouts;
  case_tensor own_layouts[MAX_TENSORS];
} added;

/* Call it for each of a target's tensors in order, and then lfpy_register() or lfpy_reach().
 * `gradient` is the index of the tensor's gradient, or -1. `example` is its values or NULL; the
 * caller keeps those alive. */
LF_API void lfpy_add_tensor(traits usual, traits opt_in, int is_scratch, int is_cotangent,
                            int gradient, const void *example, operand_set may_alias,
                            operand_set in_place) {
  if (added.count == MAX_TENSORS) return; /* the signature's parser reports that */
  const int i = added.count++;
  added.rules.usual[i] = usual;
  added.rules.expressible[i] = usual | opt_in;
  added.rules.may_alias[i] = may_alias;
  added.rules.in_place[i] = in_place;
  added.rules.scratch |= is_scratch ? operand_bit(i) : 0;
  added.rules.backward |= is_cotangent ? operand_bit(i) : 0;
  added.gradients[i] = gradient >= 0 && gradient < MAX_TENSORS ? operand_bit(gradient) : 0;
  added.example[i] = example;
}

/* Gives the tensor that was added last the layout that it has in the example. Call it for all that
 * are passed in, or for none. */
LF_API void lfpy_add_own_layout(const tensor_record *record, int alias) {
  added.has_own_layouts = true;
  added.own_layouts[added.count - 1] = (case_tensor){layout_in(record),
                                                     .alias = alias,
                                                     .conj = record->conj,
                                                     .neg = record->neg,
                                                     .readonly = record->readonly,
                                                     .swapped = record->swapped};
}

static const conventions *added_rules(void) {
  conventions *rules = &added.rules;
  rules->may_write_nothing = rules->may_copy_storage = rules->crash_ends_process = true;
  return rules;
}

static void take_facts(target *t, const json_t *facts) {
  PRINT_TO(t->framework, "%s", text_at(facts, "framework"));
  PRINT_TO(t->warnings, "%s", text_at(facts, "warnings"));
  t->function = t->number;
  t->can_locate = true;
  t->seconds = json_number_value(json_object_get(facts, "seconds"));
  t->by_example = flag_at(facts, "by_example");
  t->is_slow = flag_at(facts, "is_slow");
  t->most_cases = (uint64_t)integer_at(facts, "most_cases");
  t->configs = (int)integer_at(facts, "configs");
  t->explores = flag_at(facts, "explores");
  t->can_vary = flag_at(facts, "can_vary");
  t->has_own_layouts = added.has_own_layouts;
  memcpy(t->own_layouts, added.own_layouts, sizeof t->own_layouts);
  memcpy(t->gradients, added.gradients, sizeof t->gradients);
  memcpy((void *)t->example, (const void *)added.example, sizeof t->example);
}

/* `facts_text` is JSON with the fields of lf_target and of `target` that Python sets. `origin` may
 * be NULL, and the caller keeps it alive. Gives {} or {"error": TEXT}. */
LF_API const char *lfpy_register(const char *facts_text, const char *file, const char *origin) {
  json_auto_t *facts = must(json_loads(facts_text, 0, NULL));
  const lf_target declared = {.size = sizeof(lf_target),
                              .name = text_at(facts, "name"),
                              .signature = text_at(facts, "signature"),
                              .variants = &(lf_variant){"kernel", call_python},
                              .variant_count = 1,
                              .reference = flag_at(facts, "has_reference") ? call_reference : NULL,
                              .rtol = json_number_value(json_object_get(facts, "rtol")),
                              .atol = json_number_value(json_object_get(facts, "atol")),
                              .file = file,
                              .line = (int)integer_at(facts, "line")};
  const bool is_listed = flag_at(facts, "is_listed");
  error err;
  target *t = is_listed ? register_under(&declared, added_rules())
                        : register_variation(&declared, added_rules(), &err);
  if (t) {
    take_facts(t, facts);
    t->is_varied = origin != NULL;
    t->origin = origin;
  }
  memset(&added, 0, sizeof added);
  return t ? "{}" : reply_with_error(is_listed ? registration_error() : err.text);
}

/* Lists, for each added tensor that is passed in, all that decides which layouts it is given under
 * this signature. Two lists are equal if the clauses that differ have no effect on layouts. */
LF_API const char *lfpy_reach(const char *signature_text, int shapes_vary) {
  static signature sig;
  static test_case c;
  error err;
  const bool parsed = signature_parse_under(&sig, signature_text, added_rules(), &err);
  memset(&added, 0, sizeof added);
  if (!parsed) return reply_with_error(err.text);
  case_make_simplest(&sig, &c);
  json_t *reach = json_array();
  for (int n = 0; n < sig.varied_count; n++) {
    const operand *o = &sig.operands[sig.varied[n]];
    const traits drawn = shapes_vary ? o->allowed : possible_traits(&sig, &c, sig.varied[n]);
    json_array_append_new(reach, json_pack("[iiiibbbIII]", (int)drawn, (int)o->may_alias,
                                           (int)o->alike, (int)o->orders, o->inner_contiguous,
                                           o->blas, o->conditions != 0, (json_int_t)o->alignment,
                                           (json_int_t)o->overread, (json_int_t)o->in_place));
  }
  return reply_with(reach);
}
