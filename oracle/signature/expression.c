#include "oracle/signature/expression.h"

#include <math.h>

static int64_t leaf_value(const signature *sig, const expr *e, const scope *s) {
  if (reads_tried(e, s)) return s->tried;
  switch (e->op) {
  case EXPR_SYMBOL: return s->bound->values[e->left].integer;
  case EXPR_RANK: return s->bound->groups[sig->symbols[e->left].group].count;
  case EXPR_STRIDE: return s->strides[e->left];
  default: return e->integer;
  }
}

bool expr_integer_in(const signature *sig, int node, const scope *s, int64_t *value) {
  const expr *e = &sig->exprs[node];
  if (is_leaf(e)) {
    *value = leaf_value(sig, e, s);
    return true;
  }
  int64_t left, right;
  if (!expr_integer_in(sig, e->left, s, &left) || !expr_integer_in(sig, e->right, s, &right))
    return false;
  switch (e->op) {
  case EXPR_ADD: return !__builtin_add_overflow(left, right, value);
  case EXPR_SUB: return !__builtin_sub_overflow(left, right, value);
  case EXPR_MUL: return !__builtin_mul_overflow(left, right, value);
  case EXPR_MIN: *value = min64(left, right); return true;
  case EXPR_MAX: *value = max64(left, right); return true;
  default:
    if (right == 0 || (left == INT64_MIN && right == -1)) return false;
    const bool was_rounded_up = left % right != 0 && (left < 0) != (right < 0);
    *value =
        e->op == EXPR_MOD ? left % right + was_rounded_up * right : left / right - was_rounded_up;
    return true;
  }
}

double expr_real_in(const signature *sig, int node, const scope *s) {
  const expr *e = &sig->exprs[node];
  int64_t integer;
  if (!e->is_real) return expr_integer_in(sig, node, s, &integer) ? (double)integer : (double)NAN;
  if (is_leaf(e)) return e->op == EXPR_NUMBER ? e->real : s->bound->values[e->left].real;
  const double left = expr_real_in(sig, e->left, s), right = expr_real_in(sig, e->right, s);
  switch (e->op) {
  case EXPR_ADD: return left + right;
  case EXPR_SUB: return left - right;
  case EXPR_MUL: return left * right;
  case EXPR_MIN: return fmin(left, right);
  case EXPR_MAX: return fmax(left, right);
  case EXPR_MOD: return left - right * floor(left / right);
  default: return left / right;
  }
}
