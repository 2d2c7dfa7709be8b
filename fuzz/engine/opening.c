/* The systematic pass that opens a run, so that no rare layout is left to chance: each trait and
 * each pair of traits, on each operand alone and on all alike. */
#include "fuzz/engine/loop.h"

enum {
  ROUNDS = 6, /* single traits come in every round, and pairs in every third */
  ATTEMPTS = 24,
};

static bool has_wanted(const signature *sig, const test_case *c, steering steer) {
  int matching = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (steer.operand == NONE || steer.operand == i)
      matching += (c->tensors[i].traits & steer.wanted) == steer.wanted;
  return matching > (steer.operand == NONE && steer.wanted);
}

static bool is_worth_drawing(const signature *sig, steering steer) {
  int able = 0;
  for (int i = 0; i < sig->operand_count; i++)
    able += (steer.operand == NONE || steer.operand == i) &&
            !(steer.wanted & ~sig->operands[i].allowed);
  return steer.wanted ? able > (steer.operand == NONE) : steer.operand == NONE;
}

/* Draws until the shapes have room for the traits. */
static void try_steering(loop *l, steering steer, uint64_t position) {
  const signature *sig = &l->target->sig;
  test_case *c = loop_next(l);
  rng r = {hash_add(~l->seed, position)};
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    uint8_t bytes[MAX_INPUT_BYTES];
    random_bytes(&r, bytes, decode_size(sig));
    decode_case(sig, bytes, decode_size(sig), &steer, c);
    if (!has_wanted(sig, c, steer)) continue;
    loop_run(l);
    return;
  }
}

void run_opening(loop *l) {
  const signature *sig = &l->target->sig;
  uint64_t position = 0;
  for (int round = 0; round < ROUNDS; round++)
    for (int second = NONE; second < (round % 3 == 2 ? TRAIT_COUNT : 0); second++)
      for (int first = second == NONE ? NONE : second + 1; first < TRAIT_COUNT; first++)
        for (int index = NONE; index < sig->operand_count; index++) {
          const steering steer = {index, (first == NONE ? 0 : 1U << first) |
                                             (second == NONE ? 0 : 1U << second)};
          if (!is_worth_drawing(sig, steer)) continue;
          const bool is_mine = position % l->stream_count == l->stream;
          if (++position <= l->lane->opening_position || !is_mine) continue;
          loop_next(l); /* may end the process, which must not lose this position */
          l->lane->opening_position = position;
          try_steering(l, steer, position);
        }
}
