/* Writes a proposal as clauses. */
#include "fuzz/triage/proposal.h"

#include <string.h>

#define ADD_CLAUSE(out, ...)                                                                       \
  (APPEND((out)->text, "%s", (out)->text[0] ? ", " : ""), APPEND((out)->text, __VA_ARGS__))

static bool has_group_among(const operand *o, int first, int end) {
  for (int t = first; t < end; t++)
    if (o->terms[t].group != NONE) return true;
  return false;
}

bool can_name_stride(const operand *o, int term_index) {
  return term_index >= 0 && term_index < o->term_count &&
         (!has_group_among(o, 0, term_index + 1) || !has_group_among(o, term_index, o->term_count));
}

int leading_term(const operand *o, int unit_term) {
  const int last = o->term_count - 1;
  const int next = unit_term == last ? last - 1 : unit_term == 0 ? 1 : last;
  return can_name_stride(o, unit_term) && can_name_stride(o, next) ? next : NONE;
}

proposal proposal_of(const contract *c, const signature *declared) {
  proposal p = {0};
  for (int i = 0; i < declared->operand_count; i++) {
    p.tensors[i].forbidden = c->forbidden[i];
    if (c->inner[i] == INNER_REQUIRED)
      p.tensors[i].strides =
          (stride_rule){.has_unit = true, .unit_term = declared->operands[i].term_count - 1};
  }
  return p;
}

static bool is_inner_contiguous(const operand *o, const stride_rule *r) {
  return r->has_unit && r->unit_term == o->term_count - 1;
}

bool is_about_traits_only(const proposal *p, const signature *declared) {
  contract c = {0};
  for (int i = 0; i < declared->operand_count; i++) {
    c.forbidden[i] = p->tensors[i].forbidden;
    if (is_inner_contiguous(&declared->operands[i], &p->tensors[i].strides))
      c.inner[i] = INNER_REQUIRED;
  }
  const proposal reduced = proposal_of(&c, declared);
  return strcmp(proposal_text(&reduced, declared).text, proposal_text(p, declared).text) == 0;
}

static void add_expression(path *out, const signature *sig, int index) {
  const expr *e = &sig->exprs[index];
  if (e->op == EXPR_NUMBER) {
    APPEND(out->text, "%lld", (long long)e->integer);
  } else if (is_leaf(e)) {
    APPEND(out->text, e->op == EXPR_RANK ? "rank(%s)" : "%s", sig->symbols[e->left].name);
  } else {
    APPEND(out->text, "%s(", e->op == EXPR_MIN ? "min" : e->op == EXPR_MAX ? "max" : "");
    add_expression(out, sig, e->left);
    APPEND(out->text, "%c", "+-*/%,,,"[e->op - EXPR_ADD]);
    add_expression(out, sig, e->right);
    APPEND(out->text, ")");
  }
}

static void begin_stride_clause(path *out, const operand *o, int term_index) {
  ADD_CLAUSE(out, "stride(%s, %d)", o->name,
             has_group_among(o, 0, term_index) ? term_index - o->term_count : term_index);
}

static void add_stride_clauses(path *out, const signature *sig, const operand *o,
                               const stride_rule *r) {
  if (r->blas) ADD_CLAUSE(out, "%s is blas", o->name);
  if (r->has_unit && !is_inner_contiguous(o, r)) {
    begin_stride_clause(out, o, r->unit_term);
    APPEND(out->text, " == 1");
  }
  if (r->leading) {
    begin_stride_clause(out, o, leading_term(o, r->unit_term));
    APPEND(out->text, " >= ");
    add_expression(out, sig, o->terms[r->unit_term].expr);
  }
  for (int t = 0; t < o->term_count; t++) {
    if (!r->multiples[t]) continue;
    begin_stride_clause(out, o, t);
    APPEND(out->text, " %% %lld == 0", (long long)r->multiples[t]);
  }
}

/* Adds the one word for the tensor's form, if there is one. Gives the traits that are still to be
 * forbidden. */
static traits add_form(path *out, const operand *o, const tensor_rule *r) {
  const traits still_allowed = o->allowed & ~r->forbidden;
  if (r->strides.order != ORDER_ROW_MAJOR) {
    /* A field has gaps. */
    const traits again =
        still_allowed & (NOT_DENSE | (still_allowed & TRAIT_GAPPED ? TRAIT_FIELD : 0));
    ADD_CLAUSE(out, "%s is %s", o->name,
               r->strides.order == ORDER_COLUMN_MAJOR ? "column_major" : "channels_last");
    if (again) ADD_CLAUSE(out, "%s may be %s", o->name, traits_text(again, "|").text);
    if (is_inner_contiguous(o, &r->strides)) ADD_CLAUSE(out, "%s is inner_contiguous", o->name);
    return r->forbidden & ~(traits)(NOT_DENSE | TRAIT_FIELD);
  }
  /* A vector cannot be permuted or overlap, so those need not have been seen to fail. */
  const bool is_vector = o->term_count == 1 && o->terms[0].group == NONE;
  const traits possible =
      still_allowed & ~(traits)(is_vector ? TRAIT_PERMUTED | TRAIT_OVERLAPPING : 0);
  if (r->forbidden & NOT_DENSE && !(possible & NOT_DENSE)) {
    ADD_CLAUSE(out, "%s is %s", o->name, possible & TRAIT_PERMUTED ? "dense" : "contiguous");
    return r->forbidden & ~(traits)(NOT_DENSE | TRAIT_PERMUTED);
  }
  if (is_inner_contiguous(o, &r->strides)) ADD_CLAUSE(out, "%s is inner_contiguous", o->name);
  return r->forbidden;
}

static void add_tensor_clauses(path *out, const signature *sig, const operand *o,
                               const tensor_rule *r) {
  const traits rest = add_form(out, o, r);
  add_stride_clauses(out, sig, o, &r->strides);
  for (int i = 0; next_operand(r->like, &i); i++)
    ADD_CLAUSE(out, "%s is like %s", o->name, sig->operands[i].name);
  if (r->alignment) ADD_CLAUSE(out, "%s is aligned(%d)", o->name, (int)r->alignment);
  if (rest) ADD_CLAUSE(out, "%s is not %s", o->name, traits_text(rest, "|").text);
  for (int i = 0; next_operand(r->in_place, &i); i++)
    ADD_CLAUSE(out, "%s may be %s", o->name, sig->operands[i].name);
  if (r->overread) ADD_CLAUSE(out, "%s may be overread(%d)", o->name, (int)r->overread);
  if (r->sorted) ADD_CLAUSE(out, "%s is sorted", o->name);
  if (r->distinct) ADD_CLAUSE(out, "%s is distinct", o->name);
}

static void add_dim_clauses(path *out, const char *name, const dim_rule *r) {
  if (r->count == 1) ADD_CLAUSE(out, "%s == %lld", name, (long long)r->listed[0]);
  if (r->count > 1) {
    ADD_CLAUSE(out, "%s in {", name);
    for (int n = 0; n < r->count; n++)
      APPEND(out->text, "%lld%s", (long long)r->listed[n], n + 1 < r->count ? ", " : "}");
  }
  if (r->step)
    ADD_CLAUSE(out, "%s %% %lld == %lld", name, (long long)r->step, (long long)r->remainder);
  if (r->has_low) ADD_CLAUSE(out, "%s >= %lld", name, (long long)r->low);
  if (r->has_high) ADD_CLAUSE(out, "%s <= %lld", name, (long long)r->high);
  for (int n = 0; n < r->excluded_count; n++)
    ADD_CLAUSE(out, "%s != %lld", name, (long long)r->excluded[n]);
}

path proposal_text(const proposal *p, const signature *declared) {
  path out = {""};
  operand_set unshared = 0; /* they have the strides of a tensor that is written */
  for (int i = 0; next_operand(declared->outputs, &i); i++) unshared |= p->tensors[i].like;
  for (int i = 0; i < declared->operand_count; i++) {
    operand o = declared->operands[i];
    if (unshared >> i & 1) o.allowed &= ~(traits)TRAITS_SHARING;
    add_tensor_clauses(&out, declared, &o, &p->tensors[i]);
  }
  for (int i = 0; i < declared->symbol_count; i++)
    add_dim_clauses(&out, declared->symbols[i].name, &p->dims[i]);
  for (const dim_relation *r = p->relations; r < p->relations + p->relation_count; r++) {
    const char *left = declared->symbols[r->left].name, *right = declared->symbols[r->right].name;
    const char *sign = r->kind == RELATION_EQUAL ? "==" : r->kind == RELATION_LESS ? "<" : "<=";
    if (r->kind == RELATION_DIVIDES)
      ADD_CLAUSE(&out, "%s %% %s == 0", right, left);
    else
      ADD_CLAUSE(&out, "%s %s %s", left, sign, right);
  }
  return out;
}

static bool has_clauses(const char *signature_text) {
  for (const char *at = signature_text; (at = strstr(at, "where")); at++)
    if (at > signature_text && strchr("] \t\n)", at[-1]) && strchr(" \t\n*", at[5])) return true;
  return false;
}

bool narrow_signature(const signature *declared, const char *clauses, signature *narrowed) {
  const char *joint = !*clauses ? "" : has_clauses(declared->text) ? ", " : " where ";
  TEXT_BUFFER(text);
  error unmet;
  return signature_parse_under(narrowed, text_add(&text, "%s%s%s", declared->text, joint, clauses),
                               &declared->rules, &unmet);
}
