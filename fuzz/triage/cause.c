/* Makes and compares the causes of failures. */
#include "fuzz/triage/cause.h"

#include <ctype.h>
#include <string.h>

static bool starts_number(const char *text) {
  return isdigit((unsigned char)text[0]) || (text[0] == '-' && isdigit((unsigned char)text[1]));
}

/* Commas and spaces are left out too, or a shape in the text would make a finding for each rank. */
uint64_t hash_less_numbers(const char *text) {
  uint64_t hash = 0;
  while (*text) {
    if (starts_number(text)) {
      const bool hex = strncmp(text, "0x", 2) == 0;
      text += 1 + strspn(text + 1, hex ? "0123456789abcdefABCDEFx" : "0123456789.");
      if (strchr("xe", *text) && *text && starts_number(text + 1 + (text[1] == '+')))
        text += 1 + (text[1] == '+');
    } else if (*text == ',' || isspace((unsigned char)*text)) {
      text++;
    } else {
      hash = hash_add(hash, (unsigned char)*text++);
    }
  }
  return hash;
}

uint64_t failure_kind(const outcome *out) {
  if (out->verdict == VERDICT_REFUSED)
    return hash_add(hash_less_numbers(out->detail), VERDICT_REFUSED);
  if (out->verdict == VERDICT_CRASH) return hash_name(VERDICT_CRASH, out->function);
  if (out->verdict == VERDICT_WRONG_VALUE && out->fake_strides) return VERDICT_WRONG_VALUE;
  return out->verdict == VERDICT_HANG ? VERDICT_HANG : 0;
}

cause cause_of(const case_file *file, int variant, const outcome *out) {
  cause c = {.variant = variant,
             .kind = failure_kind(out),
             .kind_in_source = out->verdict == VERDICT_CRASH
                                   ? hash_name(VERDICT_CRASH, out->source_function)
                                   : failure_kind(out),
             .symptom = symptom_of(out),
             .cut_short = out->cut_short,
             .costly = out->fatal || out->verdict == VERDICT_HANG};
  for (int i = 0; i < file->target->sig.operand_count; i++) {
    c.needed[i] = file->c.tensors[i].traits;
    for (int b = 0; b < file->before_count; b++) c.needed[i] |= file->before[b].tensors[i].traits;
    /* An example has no other shape. A variation is empty on purpose, but an operand that is
     * nothing else is not at fault. */
    if (file->target->by_example && (!file->target->is_varied || c.needed[i] == TRAIT_EMPTY))
      c.needed[i] &= ~(traits)TRAIT_EMPTY;
  }
  return c;
}

uint32_t cause_operands(const cause *c) {
  uint32_t operands = 0;
  for (int i = 0; i < MAX_TENSORS; i++) operands |= (uint32_t)(c->needed[i] != 0) << i;
  return operands;
}

traits cause_traits(const cause *c) {
  traits all = 0;
  for (int i = 0; i < MAX_TENSORS; i++) all |= c->needed[i];
  return all;
}

int cause_size(const cause *c) {
  int size = 0;
  for (int i = 0; i < MAX_TENSORS; i++) size += __builtin_popcount(c->needed[i]);
  return size;
}

bool same_key(const cause *a, const cause *b) {
  return a->variant == b->variant && a->kind == b->kind && cause_operands(a) == cause_operands(b);
}

bool needs_all_of(const cause *whole, const cause *part) {
  for (int i = 0; i < MAX_TENSORS; i++)
    if (part->needed[i] & ~whole->needed[i]) return false;
  return true;
}

bool explains(const cause *known, const cause *failure) {
  cause widened = *known;
  if (known->covers_callees && known->kind_in_source == failure->kind_in_source)
    widened.kind = failure->kind;
  if (!same_key(&widened, failure) || !symptom_covers(known->symptom, failure->symptom))
    return false;
  /* The failure is reduced, so taking any one of its traits away makes it pass. */
  for (int i = 0; i < MAX_TENSORS; i++)
    if (known->needed[i] & failure->needed[i]) return true;
  return cause_operands(failure) == 0;
}

bool may_rule_out_row_major(const signature *sig) {
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++)
    if (o->orders || o->conditions || o->alike & (o->alike - 1)) return true;
  return false;
}

const char *plain_operands_text(const signature *sig) {
  return may_rule_out_row_major(sig) ? "the plainest operands" : "contiguous operands";
}

const char *plain_copies_text(const signature *sig) {
  return may_rule_out_row_major(sig) ? "the plainest copies" : "contiguous copies";
}

phrase cause_text(const signature *sig, const cause *c) {
  phrase out = {""};
  for (int i = 0; i < sig->operand_count; i++)
    if (c->needed[i])
      APPEND(out.text, "%s%s %s", out.text[0] ? "; " : "", sig->operands[i].name,
             traits_text(c->needed[i], " and ").text);
  if (!out.text[0]) PRINT_TO(out.text, "%s", plain_operands_text(sig));
  return out;
}

/* Sanitizers turn one fault's wrong results into a stray access or a crash, and back. */
static bool differs_by_build(symptom s) { return s <= SYMPTOM_WRONG || s == SYMPTOM_CRASH; }

bool is_expected_failure(const case_file *file, int variant, const outcome *seen) {
  const verdict expected = file->expect[variant];
  if (!is_failure(expected) || !is_failure(seen->verdict) ||
      (expected == VERDICT_REFUSED) != (seen->verdict == VERDICT_REFUSED))
    return false;
  const symptom known = file->symptoms[variant], now = symptom_of(seen);
  if (symptom_covers(known, now)) return true;
  const bool had_right_results = known == SYMPTOM_READ || known == SYMPTOM_WRITE;
  return file->sanitized != seen->sanitized && differs_by_build(known) && differs_by_build(now) &&
         !(had_right_results && now == SYMPTOM_WRONG);
}

bool shows_it_is_fixed(const case_file *file, int variant, const outcome *seen) {
  const verdict expected = file->expect[variant];
  if (file->sanitized && !seen->sanitized && (expected == VERDICT_CRASH || is_stray(expected)))
    return false; /* it may be only the sanitizers that see it */
  /* To decline a layout that it cannot handle is one way to mend a kernel. */
  return seen->verdict == VERDICT_OK || (seen->verdict == VERDICT_SKIPPED && !seen->excused);
}
