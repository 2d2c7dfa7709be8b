#include "oracle/model/plain_layout.h"

enum { PADDED_PITCH = 256 };

const char *const PLAIN_FORM_NAMES[PLAIN_FORM_COUNT] = {"row-major",
                                                        "column-major",
                                                        "channels-last",
                                                        "dense in its own order",
                                                        "row-major with aligned rows",
                                                        "column-major with aligned columns",
                                                        "as it is"};

/* Lists the dims, innermost first. */
static void order_dims(const layout *given, plain_form form, int order[MAX_RANK]) {
  const int rank = given->rank;
  const bool by_columns = form == PLAIN_COLUMN_MAJOR || form == PLAIN_PADDED_COLUMNS;
  list_dims(by_columns                    ? ORDER_COLUMN_MAJOR
            : form == PLAIN_CHANNELS_LAST ? ORDER_CHANNELS_LAST
                                          : ORDER_ROW_MAJOR,
            rank, order);
  for (int i = 1; i < rank && form == PLAIN_OWN_ORDER; i++)
    for (int k = i; k > 0 && abs64(given->strides[order[k]]) < abs64(given->strides[order[k - 1]]);
         k--) {
      const int outer = order[k - 1];
      order[k - 1] = order[k];
      order[k] = outer;
    }
}

static void lay_out_as(const layout *given, plain_form form, layout *l) {
  int order[MAX_RANK] = {0};
  order_dims(given, form, order);
  int64_t stride = l->item;
  for (int i = 0; i < l->rank; i++) {
    l->strides[order[i]] = stride;
    stride = capped_product(stride, max64(l->shape[order[i]], 1));
    if (i == 0 && form >= PLAIN_PADDED_ROWS) stride = round_up(stride, PADDED_PITCH);
  }
}

bool case_in_plain_forms(const signature *sig, const test_case *c, const plain_forms *forms,
                         test_case *plain) {
  case_copy(sig, plain, c);
  case_make_plain(sig, plain);
  operand_set changed = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    if (forms->of[i] == PLAIN_ROW_MAJOR || is_absent(&c->bound, i)) continue;
    changed |= sig->operands[i].tied;
    if (forms->of[i] == PLAIN_AS_GIVEN)
      plain->tensors[i].layout = c->tensors[i].layout;
    else
      lay_out_as(&c->tensors[i].layout, (plain_form)forms->of[i], &plain->tensors[i].layout);
  }
  for (int i = 0; next_operand(changed, &i); i++)
    if (!case_finish(sig, plain, i, NULL)) return false;
  return true;
}
