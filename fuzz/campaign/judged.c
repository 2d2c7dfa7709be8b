/* Turns a run's counts into the facts that say what it did not check. */
#include "fuzz/campaign/run_summary.h"

static json_t *reasons_json(const reason_counts *reasons) {
  json_t *json = json_object();
  for (int i = 0; i < reasons->count; i++) {
    /* Two texts that are no valid UTF-8 may come out the same. */
    json_auto_t *text = text_to_json(reasons->items[i].text);
    const char *key = json_string_value(text);
    json_object_set_new(json, key,
                        json_integer(integer_at(json, key) + (json_int_t)reasons->items[i].cases));
  }
  return json;
}

/* A signature allows `permuted` for a vector too, so only the decoder can tell what is possible. */
static bool can_be_drawn(const signature *sig, int index, traits trait) {
  enum { ATTEMPTS = 32 };
  rng r = {0};
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    uint8_t bytes[MAX_INPUT_BYTES];
    test_case c;
    random_bytes(&r, bytes, decode_size(sig));
    decode_case(sig, bytes, decode_size(sig), &(steering){index, trait}, &c);
    if (c.tensors[index].traits & trait) return true;
  }
  return false;
}

/* Elements that share memory change an example's values, which can make every such case invalid: a
 * broadcast matrix is singular. The user never asked for those traits, and the reasons for the
 * skipped cases tell what happened, so they are not listed as unjudged. Nor is `swapped`, which any
 * function may decline. */
static traits asked_for(const target *t, int index, const tally *counts) {
  const bool values_failed = t->by_example && counts->skipped + counts->unstable > 0;
  const traits sharing = TRAITS_SHARING | (t->sig.rules.may_alias[index] ? TRAIT_ALIASED : 0);
  return t->sig.operands[index].allowed & ~(TRAIT_SWAPPED | (values_failed ? sharing : 0));
}

static json_t *unjudged_traits(const target *t, const tally *counts) {
  json_t *operands = json_object();
  for (int i = 0; i < t->sig.operand_count; i++) {
    json_auto_t *names = json_array();
    for (int bit = 0; bit < TRAIT_COUNT && !is_returned(&t->sig, i); bit++)
      if (asked_for(t, i, counts) >> bit & 1 && !counts->tried.exercised[i][bit] &&
          can_be_drawn(&t->sig, i, 1U << bit))
        json_array_append_new(names, json_string(TRAIT_NAMES[bit]));
    if (json_array_size(names)) json_object_set(operands, t->sig.operands[i].name, names);
  }
  return operands;
}

static json_t *unreached_ends(const signature *sig, const tally *counts) {
  json_t *texts = json_array();
  range_end_list ends;
  list_range_ends(sig, &ends);
  for (int i = 0; i < ends.count; i++)
    if (!counts->reached[i] && end_is_possible(sig, ends.items[i]))
      json_array_append_new(texts, json_string(range_end_text(sig, ends.items[i]).text));
  return texts;
}

json_t *judged_json(const target *t, const tally *counts) {
  json_t *by_variant = json_object();
  for (int v = 0; v < t->variant_count; v++)
    json_object_set_new(by_variant, t->variants[v].name,
                        json_integer((json_int_t)counts->judged_by_variant[v]));
  return json_pack("{sososososo}", "skipped_because", reasons_json(&counts->skipped_because),
                   "unstable_because", reasons_json(&counts->unstable_because), "judged_by_variant",
                   by_variant, "unjudged_traits", unjudged_traits(t, counts), "unreached_ends",
                   unreached_ends(&t->sig, counts));
}
