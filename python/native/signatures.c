/* Answers Python's questions about a signature's text. */
#include "python/native/bridge.h"

#include "oracle/model/relayout.h"

static void add_entry(json_t *entries, const char *kind, int number, int column, const char *name,
                      bool is_floating, bool is_bool, bool is_optional) {
  json_array_append_new(entries,
                        json_pack("{ss si si ss sb sb sb}", "kind", kind, "number", number,
                                  "column", column, "name", name, "is_floating", is_floating,
                                  "is_bool", is_bool, "is_optional", is_optional));
}

/* Lists a signature's tensors and scalars, or gives {"error": TEXT}. */
LF_API const char *lfpy_describe(const char *signature_text) {
  static const char *const roles[] = {"input", "inout", "output"};
  static signature sig;
  error err;
  if (!signature_parse(&sig, signature_text, &err)) return reply_with_error(err.text);
  json_t *entries = json_array();
  for (int i = 0; i < sig.operand_count; i++) {
    const operand *o = &sig.operands[i];
    bool is_floating = false;
    for (int k = 0; k < sig.choices[o->choice].count; k++)
      is_floating |= !dtype_is_exact(sig.choices[o->choice].options[k]);
    add_entry(entries, roles[o->role], i, o->column, o->name, is_floating, false, o->optional);
  }
  for (int i = 0; i < sig.symbol_count; i++) {
    const symbol *s = &sig.symbols[i];
    if (is_scalar(s))
      add_entry(entries, "scalar", i, s->column, s->name, s->kind == SYMBOL_REAL, s->is_bool,
                false);
  }
  return reply_with(entries);
}

static json_t *value_clauses(const signature *sig, const operand *o) {
  const real_range r =
      o->values.low == NONE ? (real_range){0} : real_range_of(sig, o->values, &sig->simplest);
  return json_pack("{so? sb sb sb}", "range",
                   o->values.low == NONE ? NULL : json_pack("[ff]", r.low, r.high), "sorted",
                   o->sorted, "distinct", o->distinct, "nonfinite", o->nonfinite);
}

/* For a signature with fixed shapes, which need not write anything. Lists each tensor's plainest
 * "strides" and "offset", in bytes, the "bytes" that its storage needs, and its clauses on
 * "values". */
LF_API const char *lfpy_plainest(const char *signature_text) {
  static signature sig;
  static test_case c;
  conventions rules = *c_conventions();
  rules.may_write_nothing = true;
  error err;
  if (!signature_parse_under(&sig, signature_text, &rules, &err)) return reply_with_error(err.text);
  case_make_simplest(&sig, &c);
  json_t *layouts = json_array();
  for (int i = 0; i < sig.operand_count; i++) {
    const layout *l = &c.tensors[i].layout;
    json_t *strides = json_array();
    for (int d = 0; d < l->rank; d++) json_array_append_new(strides, json_integer(l->strides[d]));
    json_array_append_new(layouts, json_pack("{so so sI sI}", "values",
                                             value_clauses(&sig, &sig.operands[i]), "strides",
                                             strides, "offset", (json_int_t)l->offset, "bytes",
                                             (json_int_t)readable_end(&sig.operands[i], l)));
  }
  return reply_with(layouts);
}
