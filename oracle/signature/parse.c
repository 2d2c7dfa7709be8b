/* Parses a whole signature, and checks that it can be met. If it cannot, the clauses are left out
 * one at a time, and those without which it can are named. */
#include "oracle/signature/parser.h"
#include "oracle/signature/solve.h"
#include "support/plain_locale.h"

#include <stdlib.h>
#include <string.h>

/* For each test of some clauses. It only words the message, so it may be brief. */
enum { BRIEF_TRIES = 1 << 16 };

static bool parse_clauses(parser *p) {
  do {
    p->part = p->at;
    if (p->clause_count == MAX_CLAUSES)
      return PARSE_FAIL(p, p->at, "more than %d clauses", MAX_CLAUSES);
    if (!parse_where_clause(p)) return false;
    p->clauses[p->clause_count++] = parser_part(p);
  } while (parser_accept(p, ","));
  return true;
}

static bool parse_all(parser *p) {
  const signature *sig = p->sig;
  parser_skip_space(p);
  if (!parser_sees(p, "->") && !parse_declarations(p, ROLE_INPUT)) return false;
  const bool has_outputs = parser_accept(p, "->");
  if (has_outputs && !parse_declarations(p, ROLE_OUTPUT)) return false;
  p->end_of_operands = p->at;
  const bool has_clauses = parser_accept(p, "where");
  if (has_clauses && !parse_clauses(p)) return false;
  if (sig->text[p->at])
    return parser_expected(p, has_clauses   ? "',' or the end"
                              : has_outputs ? "',', 'where' or the end"
                                            : "',', '->' or 'where'");
  /* A written tensor has no '#', so it is flexible only by being optional. */
  if (sig->outputs & ~sig->flexible || sig->rules.may_write_nothing) return true;
  return PARSE_FAIL(p, p->end_of_operands, "%s",
                    sig->outputs ? "some tensor that is written must not be optional"
                                 : "nothing is written: add '-> OUTPUT' or an 'inout' tensor");
}

static bool parse_text(parser *p, signature *sig, const char *text, const conventions *rules,
                       error *err) {
  const conventions kept = *rules; /* they may lie in `sig` */
  memset(sig, 0, sizeof *sig);
  sig->rules = kept;
  PRINT_TO(sig->text, "%s", text);
  *p = (parser){.sig = sig, .err = err};
  return parse_all(p) && analyse_signature(p);
}

/* With dims of size 1, almost any clauses on layouts agree. They must do so on other shapes too. */
static bool layouts_have_room(signature *sig, int64_t most_tries, error *err) {
  const operand_set constrained = sig->constrained;
  binding b = {0};
  const binding_goal goal = {.roomy = true, .avoid_empty = true, .most_tries = most_tries};
  sig->constrained = 0;
  const bool has_roomy_shapes = constrained && binding_complete(sig, &goal, &b, NULL);
  sig->constrained = constrained;
  return !has_roomy_shapes || binding_complete(sig, &goal, &b, err);
}

static bool can_be_met(const parser *p, int64_t most_tries, error *err) {
  signature *sig = p->sig;
  for (int i = 0; next_operand(p->asks_misaligned, &i); i++)
    if (sig->operands[i].alignment &&
        sig->operands[i].alignment % largest_item(sig, &sig->operands[i]) == 0)
      return FAIL(err, "an aligned '%s' is never misaligned", sig->operands[i].name);
  binding_goal goal = {.avoid_empty = true, .most_tries = most_tries};
  bool met = binding_complete(sig, &goal, &sig->simplest, err);
  goal.avoid_empty = false;
  met = met || binding_complete(sig, &goal, &sig->simplest, err);
  return met && layouts_have_room(sig, most_tries, err);
}

static bool is_unmet_without(const parser *whole, const bool *left_out, signature *scratch) {
  const char *text = whole->sig->text, *joint = " where ";
  TEXT_BUFFER(part);
  text_add(&part, "%.*s", whole->end_of_operands, text);
  for (int n = 0; n < whole->clause_count; n++) {
    if (left_out[n]) continue;
    text_add(&part, "%s%.*s", joint, whole->clauses[n].length, text + whole->clauses[n].column);
    joint = ",";
  }
  parser p;
  error ignored;
  return parse_text(&p, scratch, text_of(&part), &whole->sig->rules, &ignored) &&
         !can_be_met(&p, BRIEF_TRIES, &ignored);
}

static bool mentions(const parser *whole, text_span clause, const char *name) {
  parser p = {.sig = whole->sig, .err = &(error){""}, .at = clause.column};
  while (p.at < clause.column + clause.length) {
    name_token word;
    if (!parse_name(&p, &word, ""))
      p.at++;
    else if (strcmp(word.text, name) == 0)
      return true;
  }
  return false;
}

/* A clause that fails by itself does so against the declarations of the names in it. */
static int add_declarations(const parser *p, text_span *parts) {
  const signature *sig = p->sig;
  int count = 1;
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_scalar(&sig->symbols[i]) && mentions(p, parts[0], sig->symbols[i].name))
      parts[count++] = p->symbols[i];
  for (int i = 0; i < sig->operand_count; i++)
    if (mentions(p, parts[0], sig->operands[i].name)) parts[count++] = p->tensors[i];
  return count;
}

/* Returns false. `err` has the cause for the simplest shapes. */
static bool name_contradiction(const parser *p, error *err) {
  signature *scratch = must(malloc(sizeof *scratch));
  bool left_out[MAX_CLAUSES] = {false};
  text_span parts[MAX_CLAUSES];
  int count = 0;
  for (int n = 0; n < p->clause_count; n++) {
    left_out[n] = true;
    left_out[n] = is_unmet_without(p, left_out, scratch);
    if (!left_out[n]) parts[count++] = p->clauses[n];
  }
  free(scratch);
  const bool fails_alone = count == 1;
  if (fails_alone) count = add_declarations(p, parts);
  TEXT_BUFFER(named);
  for (int n = 0; n < count; n++) {
    const char *joint = n == 0 ? "" : n + 1 < count ? ", " : " and ";
    text_add(&named, "%s'%.*s'", joint, parts[n].length, p->sig->text + parts[n].column);
  }
  if (fails_alone) APPEND(err->text, "; that follows from %s", text_of(&named));
  if (!fails_alone && count) error_prefix(err, "%s contradict each other", text_of(&named));
  return FAIL_AT(err, "the signature cannot be met");
}

bool signature_parse(signature *sig, const char *text, error *err) {
  return signature_parse_under(sig, text, c_conventions(), err);
}

bool signature_parse_under(signature *sig, const char *text, const conventions *rules, error *err) {
  if (strlen(text) >= MAX_SIGNATURE)
    return FAIL(err, "a signature has at most %d characters", MAX_SIGNATURE - 1);
  parser p;
  const locale_t callers = use_plain_locale();
  const bool parsed = parse_text(&p, sig, text, rules, err) &&
                      (can_be_met(&p, 0, err) || name_contradiction(&p, err));
  uselocale(callers);
  return parsed;
}
