/* Names layouts, and finds their recipes. For a recipe, the dims are sorted by their strides. Each
 * stride then gives the extent of the parent's dim inside it, and the offset gives where each slice
 * starts. */
#include "fuzz/explain/recipe.h"

#include <inttypes.h>
#include <string.h>

/* A contiguous parent, of which the tensor is a slice. Index 0 is its innermost dim. */
typedef struct {
  int dim[MAX_RANK];
  int64_t extent[MAX_RANK], first[MAX_RANK], step[MAX_RANK], length[MAX_RANK];
} parent;

bool has_row_major_strides(const layout *l) {
  layout plain = *l;
  layout_make_plain(&plain);
  return !memcmp(plain.strides, l->strides, (size_t)l->rank * sizeof(int64_t));
}

bool has_byte_strides(const layout *l) {
  for (int d = 0; d < l->rank; d++)
    if (is_between_elements(l, l->strides[d])) return true;
  return false;
}

bool is_in_place(const signature *sig, const test_case *c, int index) {
  const int input = c->tensors[index].alias;
  return input != NONE && sig->operands[index].in_place >> input & 1;
}

static bool is_broadcast(const layout *l, int d) { return l->shape[d] > 1 && l->strides[d] == 0; }

static bool lies_inside(const layout *l, int a, int b) {
  const int64_t left = abs64(l->strides[a]), right = abs64(l->strides[b]);
  return left != right ? left < right : l->shape[a] < 2 && l->shape[b] > 1;
}

static void order_dims(const layout *l, int *dims) {
  int count = 0;
  for (int pass = 0; pass < 2; pass++)
    for (int d = l->rank - 1; d >= 0; d--) {
      if (is_broadcast(l, d) != pass) continue;
      int place = count++;
      /* A dim that is to be expanded can lie anywhere, so it goes where it needs no permute. */
      for (; place > 0 && (pass ? dims[place - 1] < d : lies_inside(l, d, dims[place - 1]));
           place--)
        dims[place] = dims[place - 1];
      dims[place] = d;
    }
}

static bool find_parent(const layout *l, parent *p) {
  order_dims(l, p->dim);
  for (int k = 0; k < l->rank; k++) p->extent[k] = p->length[k] = p->step[k] = 1;
  int64_t unit = 1, start = layout_start(l) / l->item; /* `unit` is the parent's stride here */
  for (int k = 0; k < l->rank; k++) {
    const int d = p->dim[k];
    if (is_broadcast(l, d)) continue;
    const int64_t stride = abs64(l->strides[d]) / l->item;
    if (stride < unit || stride % unit || l->shape[d] == 0) return false;
    p->step[k] = stride / unit;
    p->length[k] = (l->shape[d] - 1) * p->step[k] + 1;
    int outer = k + 1;
    while (outer < l->rank && is_broadcast(l, p->dim[outer])) outer++;
    if (outer == l->rank) {
      p->first[k] = start;
      p->extent[k] = start + l->shape[d] * p->step[k];
      return true;
    }
    const int64_t next = abs64(l->strides[p->dim[outer]]) / l->item;
    if (next < unit || next % unit) return false;
    p->extent[k] = next / unit;
    p->first[k] = start % p->extent[k];
    start /= p->extent[k];
    if (p->first[k] + p->length[k] > p->extent[k]) return false;
    unit = next;
  }
  return start == 0;
}

static void add_numbers(recipe *r, const char *before, const int64_t *numbers, int count,
                        int64_t unit, bool as_tuple) {
  APPEND(r->text, "%s(", before);
  for (int i = 0; i < count; i++) APPEND(r->text, "%s%" PRId64, i ? "," : "", numbers[i] / unit);
  APPEND(r->text, "%s)", as_tuple && count == 1 ? "," : !as_tuple && count == 0 ? "()" : "");
}

static void add_slices(recipe *r, const parent *p, int rank) {
  int lowest = rank;
  for (int k = rank - 1; k >= 0; k--)
    if (p->step[k] > 1 || p->length[k] < p->extent[k]) lowest = k;
  for (int k = rank - 1; k >= lowest; k--) {
    const int64_t end = p->first[k] + p->length[k];
    APPEND(r->text, k == rank - 1 ? "[" : ",");
    if (p->first[k]) APPEND(r->text, "%" PRId64, p->first[k]);
    APPEND(r->text, ":");
    if (end + p->step[k] - 1 < p->extent[k]) APPEND(r->text, "%" PRId64, end);
    if (p->step[k] > 1) APPEND(r->text, ":%" PRId64, p->step[k]);
  }
  if (lowest < rank) APPEND(r->text, "]");
}

static recipe as_strided(const layout *l) {
  recipe r;
  const bool is_misaligned = l->offset % l->item != 0;
  PRINT_TO(r.text, "empty(%" PRId64 ")", round_up(layout_end(l), l->item) / l->item);
  add_numbers(&r, ".as_strided(", l->shape, l->rank, 1, true);
  add_numbers(&r, ",", l->strides, l->rank, l->item, true);
  if (l->offset >= l->item) APPEND(r.text, ",%" PRId64, l->offset / l->item);
  APPEND(r.text, ")");
  if (is_misaligned) APPEND(r.text, "  # moved %" PRId64 " bytes on", l->offset % l->item);
  return r;
}

static recipe as_field(const layout *l) {
  recipe r = {""};
  add_numbers(&r, "ndarray(", l->shape, l->rank, 1, true);
  const bool is_pitch = l->strides[l->rank - 1] == l->item;
  APPEND(r.text, ",buffer=%s,", is_pitch ? "padded_rows" : "records");
  add_numbers(&r, "strides=", l->strides, l->rank, 1, true);
  if (l->offset) APPEND(r.text, ",offset=%" PRId64, l->offset);
  APPEND(r.text, ")");
  return r;
}

bool recipe_steps(const layout *l, const char *permute, int64_t extents[MAX_RANK], recipe *steps) {
  parent p = {0};
  if (l->offset % l->item || !find_parent(l, &p)) return false;
  int64_t axes[MAX_RANK] = {0};
  bool permuted = false, expanded = false;
  int last_reversed = -1;
  for (int k = 0; k < l->rank; k++) {
    extents[l->rank - 1 - k] = p.extent[k];
    axes[p.dim[k]] = l->rank - 1 - k;
    permuted |= p.dim[k] != l->rank - 1 - k;
    expanded |= is_broadcast(l, k);
    if (l->strides[k] < 0) last_reversed = k;
  }
  *steps = (recipe){""};
  add_slices(steps, &p, l->rank);
  if (permuted) add_numbers(steps, permute, axes, l->rank, 1, false);
  for (int d = 0; d <= last_reversed; d++)
    APPEND(steps->text, "%s%s%s", d ? "," : "[", l->strides[d] < 0 ? "::-1" : ":",
           d == last_reversed ? "]" : "");
  if (expanded) add_numbers(steps, ".expand", l->shape, l->rank, 1, false);
  return true;
}

recipe recipe_for(const layout *l) {
  int64_t extents[MAX_RANK] = {0};
  recipe steps, whole = {""};
  if (has_byte_strides(l)) return as_field(l);
  if (!recipe_steps(l, ".permute", extents, &steps)) return as_strided(l);
  add_numbers(&whole, "empty", extents, l->rank, 1, false);
  APPEND(whole.text, "%s", steps.text);
  return whole;
}

phrase layout_name(const layout *l) {
  const traits all = layout_traits(l);
  if ((all & ~(traits)(TRAIT_UNIT | TRAIT_OFFSET)) != TRAIT_PERMUTED)
    return all ? traits_text(all, ", ") : (phrase){"contiguous"};
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  bool channels_last = l->rank >= 4 && moving[0] == 1, ascending = true;
  for (int k = 1; k < count; k++) {
    channels_last &= k == 1 || moving[k] < moving[k - 1];
    ascending &= moving[k] > moving[k - 1];
  }
  if (channels_last) return (phrase){"channels-last"};
  if (count == 2) return (phrase){"transposed"};
  return ascending ? (phrase){"column-major"} : (phrase){"permuted"};
}

phrase strides_text(const layout *l) {
  phrase out;
  const bool in_bytes = has_byte_strides(l);
  PRINT_TO(out.text, "%sstrides %s", in_bytes ? "byte " : "",
           tuple_text(l->strides, l->rank, in_bytes ? 1 : l->item).text);
  if (l->offset % l->item)
    APPEND(out.text, ", byte offset %" PRId64, l->offset);
  else if (l->offset)
    APPEND(out.text, ", offset %" PRId64, l->offset / l->item);
  return out;
}
