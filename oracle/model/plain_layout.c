#include "oracle/model/plain_layout.h"

#include <string.h>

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
  for (int i = 0; i < rank; i++) {
    order[i] = form == PLAIN_COLUMN_MAJOR || form == PLAIN_PADDED_COLUMNS ? i : rank - 1 - i;
    if (form == PLAIN_CHANNELS_LAST && rank > 2)
      order[i] = i == 0 ? 1 : i == rank - 1 ? 0 : rank - i;
  }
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
  for (int i = 0; i < sig->operand_count; i++) {
    if (forms->of[i] == PLAIN_ROW_MAJOR) continue;
    if (forms->of[i] == PLAIN_AS_GIVEN)
      plain->tensors[i].layout = c->tensors[i].layout;
    else
      lay_out_as(&c->tensors[i].layout, (plain_form)forms->of[i], &plain->tensors[i].layout);
    if (!case_finish(sig, plain, i, NULL)) return false;
  }
  return true;
}

typedef struct {
  const signature *sig;
  const test_case *c;
  layout_test takes;
  void *context;
} search;

static bool passes(const search *s, const plain_forms *forms) {
  test_case plain;
  return case_in_plain_forms(s->sig, s->c, forms, &plain) && s->takes(s->context, &plain);
}

plain_forms find_plainest_forms(const signature *sig, const test_case *c, layout_test takes,
                                void *context) {
  const search s = {sig, c, takes, context};
  plain_forms forms = {.page_aligned = true};
  /* All alike first, since a kernel may want equal strides. */
  for (int form = 0; form < PLAIN_FORM_COUNT; form++) {
    for (int i = 0; i < sig->operand_count; i++)
      forms.of[i] = is_returned(sig, i) ? PLAIN_ROW_MAJOR : (uint8_t)form;
    if (form == PLAIN_AS_GIVEN || passes(&s, &forms)) break;
  }
  for (int i = 0; i < sig->operand_count; i++) {
    plain_forms plainer = forms;
    for (plainer.of[i] = 0; plainer.of[i] < forms.of[i] && !passes(&s, &plainer);) plainer.of[i]++;
    forms = plainer;
  }
  return forms;
}
