#include "fuzz/worker/soundness.h"

#include "oracle/memory/filler.h"

#include <string.h>

static bool has_its_dtype(const signature *sig, int index, const case_tensor *t) {
  const dtype_choice *choice = &sig->choices[sig->operands[index].choice];
  for (int i = 0; i < choice->count; i++)
    if (choice->options[i] == t->type) return true;
  return false;
}

static bool tensor_is_sound(const signature *sig, const test_case *c, int index) {
  const case_tensor *t = &c->tensors[index];
  layout shaped;
  return has_its_dtype(sig, index, t) && t->layout.item == DTYPES[t->type].bytes &&
         operand_shape(sig, &sig->operands[index], &c->bound, &shaped) &&
         t->layout.rank == shaped.rank &&
         memcmp(t->layout.shape, shaped.shape, (size_t)shaped.rank * sizeof *shaped.shape) == 0 &&
         (t->alias == NONE || is_index(t->alias, sig->operand_count)) &&
         is_index(t->storage_bytes, MAX_STORAGE_BYTES + 1) && is_bool(&t->conj) &&
         is_bool(&t->neg) && is_bool(&t->readonly) && is_bool(&t->swapped) &&
         is_bool(&t->has_fill) && !t->values;
}

static bool has_its_plain_strides(const signature *sig, const test_case *c) {
  test_case plain;
  case_copy(sig, &plain, c);
  case_make_plain(sig, &plain);
  for (int i = 0; next_operand(sig->constrained, &i); i++)
    if (memcmp(plain.tensors[i].plain_strides, c->tensors[i].plain_strides,
               (size_t)c->tensors[i].layout.rank * sizeof(int64_t)) != 0)
      return false;
  return true;
}

bool case_is_sound(const signature *sig, const test_case *c) {
  for (int g = 0; g < sig->group_count; g++)
    if (!is_index(c->bound.groups[g].count, MAX_RANK + 1)) return false;
  if (!is_index((int)c->style, STYLE_COUNT) || !binding_check(sig, &c->bound, false, NULL))
    return false;
  test_case finished;
  case_copy(sig, &finished, c);
  for (int i = 0; i < sig->operand_count; i++)
    if (!tensor_is_sound(sig, c, i) || !layout_fits(&c->tensors[i].layout)) return false;
  if (sig->constrained && !has_its_plain_strides(sig, c)) return false;
  for (int i = 0; i < sig->operand_count; i++)
    if (!case_finish(sig, &finished, i, NULL) ||
        finished.tensors[i].traits != c->tensors[i].traits ||
        finished.tensors[i].forced != c->tensors[i].forced)
      return false;
  return true;
}

static bool place_is_sound(const outcome *out, const signature *sig, const test_case *c) {
  const int operands = sig ? sig->operand_count : MAX_TENSORS;
  if (out->strays.elements && !is_index(out->strays.operand, operands)) return false;
  if (out->operand == NONE) return true;
  const bool is_stray = out->verdict == VERDICT_STRAY_READ || out->verdict == VERDICT_STRAY_WRITE;
  /* A stray access can land in storage that an earlier target used. */
  if (!is_index(out->operand, is_stray ? MAX_TENSORS : operands)) return false;
  if (!c || is_stray || out->position == UNKNOWN_POSITION) return true;
  return is_index(out->position, max64(layout_count(&c->tensors[out->operand].layout), 1));
}

static bool names_a_library(const outcome *out, int start) {
  return is_index(start, sizeof out->libraries) &&
         memchr(out->libraries + start, 0, sizeof out->libraries - (size_t)start);
}

static bool outcome_is_sound(const outcome *out, const signature *sig, const test_case *c,
                             int module_count) {
  bool sound = is_index((int)out->verdict, VERDICT_COUNT) && is_index(out->pass, PASS_COUNT) &&
               is_bool(&out->on_copy) && is_bool(&out->target_bug) && is_bool(&out->cut_short) &&
               is_bool(&out->fatal) && is_index(out->frame_count, MAX_FRAMES + 1) &&
               memchr(out->detail, 0, sizeof out->detail) &&
               memchr(out->function, 0, sizeof out->function) &&
               memchr(out->source_function, 0, sizeof out->source_function) &&
               memchr(out->thread, 0, sizeof out->thread) && place_is_sound(out, sig, c);
  sound = sound && is_index((int)out->excused, VERDICT_COUNT) && is_bool(&out->aborted) &&
          is_bool(&out->overflowed) && is_bool(&out->completed) && is_bool(&out->sanitized) &&
          is_bool(&out->unmapped) && is_bool(&out->reported) && is_bool(&out->fake_strides) &&
          is_index((int)out->values, VALUES_WRONG + 1) && is_bool(&out->plain.page_aligned);
  for (int i = 0; sound && i < MAX_TENSORS; i++) sound = out->plain.of[i] < PLAIN_FORM_COUNT;
  for (int i = 0; sound && i < out->frame_count; i++)
    sound = out->frames[i].module == NONE ? names_a_library(out, out->frames[i].library)
                                          : is_index(out->frames[i].module, module_count);
  return sound;
}

void outcome_distrust(outcome *out, const signature *sig, const test_case *c, int module_count) {
  if (!outcome_is_sound(out, sig, c, module_count)) outcome_of_wild_writes(out);
  if (sig && out->operand >= sig->operand_count) out->operand = 0;
}

void outcome_of_wild_writes(outcome *out) {
  outcome_clear(out);
  out->fatal = outcome_raise(out, VERDICT_CRASH, NONE, 0, "wild writes over layoutfuzz's memory");
}
