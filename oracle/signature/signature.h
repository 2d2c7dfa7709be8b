/* A parsed signature. It holds no pointers, so it can be copied between processes. */
#ifndef ORACLE_SIGNATURE_SIGNATURE_H
#define ORACLE_SIGNATURE_SIGNATURE_H

#include "oracle/tensor/dtype.h"
#include "oracle/tensor/traits.h"
#include "support/error.h"

enum {
  MAX_TENSORS = 16,
  MAX_SYMBOLS = 32,
  MAX_GROUPS = 6,
  MAX_TERMS = MAX_RANK + MAX_GROUPS,
  MAX_EXPRS = 512,
  MAX_CONDITIONS = 64,
  MAX_ALTERNATIVES = 4,
  MAX_STRIDES = 32,
  MAX_ALIGNMENT = 4096,
  MAX_OVERREAD = 4096,
  MAX_NAME = 80,
  MAX_SIGNATURE = 3072,
  NONE = -1,
};

/* Sets of a signature's parts, with a bit for each by its index. */
typedef uint32_t operand_set, symbol_set, stride_set;
typedef uint64_t condition_set;
_Static_assert(MAX_TENSORS < 8 * sizeof(operand_set) && MAX_SYMBOLS <= 8 * sizeof(symbol_set),
               "the sets need a bit for each member");

#define ALL_OPERANDS (~(operand_set)0)

static inline operand_set operand_bit(int index) { return (operand_set)1 << index; }

/* Moves `*index` on to the next member, if it is none itself. To visit a set:
 *   for (int i = 0; next_operand(set, &i); i++) ... */
static inline bool next_operand(operand_set set, int *index) {
  if (!(set >> *index)) return false;
  *index += __builtin_ctzll(set >> *index);
  return true;
}

typedef enum {
  EXPR_NUMBER,
  EXPR_SYMBOL, /* `left` is the symbol */
  EXPR_RANK,   /* the number of dims in the group `left` */
  EXPR_STRIDE, /* `left` is an index into signature.strides */
  EXPR_ADD,
  EXPR_SUB,
  EXPR_MUL,
  EXPR_DIV,
  EXPR_MOD,
  EXPR_MIN,
  EXPR_MAX,
  EXPR_EITHER /* joins the members of a set, which stands only on the right of an equality */
} expr_op;

/* A node of an expression. An operator's `left` and `right` are indices into signature.exprs. */
typedef struct {
  expr_op op;
  int left, right;
  bool is_real;
  int64_t integer;
  double real;
  symbol_set symbols; /* that it reads */
  stride_set strides; /* likewise */
} expr;

static inline bool is_leaf(const expr *e) { return e->op < EXPR_ADD; }

typedef enum { IS_EQUAL, IS_UNEQUAL, IS_LESS, IS_AT_MOST } comparator;

/* Of two expressions. `a > b` is kept as `b < a`. */
typedef struct {
  comparator relation;
  int left, right;
} expr_comparison;

/* A clause that holds if any of its comparisons does. */
typedef struct {
  int count;
  expr_comparison any[MAX_ALTERNATIVES];
  int column,
      length; /* of its clause. One of length 0 only guides the search, and is not checked */
} condition;

/* A stride that some condition reads. A negative dim counts from the end. */
typedef struct {
  int operand, dim;
} named_stride;

typedef struct {
  int low, high; /* expressions, or NONE */
} range;

typedef enum { SYMBOL_DIM, SYMBOL_INT, SYMBOL_REAL, SYMBOL_GROUP } symbol_kind;

typedef struct {
  char name[MAX_NAME];
  symbol_kind kind;
  range values;     /* for a group, of each extent */
  range count;      /* of a group's dims */
  int group;        /* index into binding.groups, or NONE */
  bool from_zero;   /* without a low end it starts at 0, not 1 */
  bool sizes;       /* some tensor's shape depends on it */
  bool constrained; /* its value, or a group's count, may decide whether the rest can be met */
  bool is_bool;     /* a scalar that was declared as `bool` */
  bool is_listed;   /* a clause lists its values */
  condition_set conditions; /* on dims and scalars, of whose symbols it is the last to be bound */
  int column;               /* of its declaration, else of its first mention */
} symbol;

/* An entry of a shape: one dim, or a group of them. */
typedef struct {
  int expr;        /* or NONE */
  int group;       /* a symbol, or NONE */
  bool broadcasts; /* marked with '#': an extent may be 1 instead */
} term;

typedef enum { ROLE_INPUT, ROLE_INOUT, ROLE_OUTPUT } role;

typedef struct {
  char name[MAX_NAME];
  uint64_t name_hash;
  int column; /* of its declaration */
  role role;
  int choice; /* index into signature.choices */
  int term_count;
  term terms[MAX_TERMS];
  range values;
  traits allowed;
  bool inner_contiguous;
  bool never_negative;   /* no stride may be negative, not even that of a size-1 dim */
  operand_set may_alias; /* the inputs whose storage it may share */
  operand_set in_place;  /* those of them that it shares exactly, or not at all */
  bool optional;
  bool asks_field; /* by a clause, and not by its framework's default */

  /* Clauses on its layout that are more than a list of traits. See layout_clauses.h. */
  unsigned orders; /* a bit for each dim_order in which its dims must lie */
  bool blas;
  int64_t alignment;        /* of its first element, in bytes; 0 if no clause gives one */
  operand_set alike;        /* the tensors that have its strides, itself included */
  operand_set tied;         /* all those whose layouts depend on its own, itself included */
  condition_set conditions; /* that read one of its strides */

  int64_t overread; /* the bytes after each run of elements that may be read */
  bool sorted, distinct, nonfinite;
} operand;

/* What a target's source settles, where the signature's text does not. The arrays follow the
 * signature's order of tensors. */
typedef struct {
  traits usual[MAX_TENSORS];          /* generated unless a clause says otherwise */
  traits expressible[MAX_TENSORS];    /* only `empty` for a result that is returned */
  operand_set may_alias[MAX_TENSORS]; /* as operand.may_alias, unless a clause says otherwise */
  operand_set in_place[MAX_TENSORS];  /* likewise */
  operand_set scratch;                /* the inout tensors whose final contents mean nothing */
  operand_set backward;    /* the inputs that only a backward pass sees, and may overwrite */
  bool may_write_nothing;  /* no output is needed: an example that fails shows none */
  bool may_copy_storage;   /* a call may copy a tensor's whole storage, gaps and all */
  bool crash_ends_process; /* a call cannot be left by a jump, as in an interpreter */
  bool on_cuda;            /* its tensors say that they are in a CUDA device's memory */
} conventions;

/* Those of a kernel that is written against layoutfuzz.h. A device changes them as it is loaded. */
conventions *c_conventions(void);

typedef struct {
  int count;
  dtype options[DTYPE_COUNT];
} dtype_choice;

/* A value for every symbol, and with that a shape for every tensor. */
typedef struct {
  union {
    int64_t integer;
    double real;
  } values[MAX_SYMBOLS];
  struct {
    int count;
    int64_t extents[MAX_RANK];
  } groups[MAX_GROUPS];
  operand_set absent; /* the optional tensors that are left out */
  /* How each tensor falls short of its full shape, where '#' lets it. */
  uint8_t missing[MAX_TENSORS]; /* the leading dims that it lacks */
  uint64_t ones[MAX_TENSORS];   /* a broadcast_bit() for each dim that is 1 instead */
} binding;

static inline bool is_absent(const binding *b, int index) { return b->absent >> index & 1; }

typedef struct {
  char text[MAX_SIGNATURE];
  int operand_count, symbol_count, group_count, choice_count, expr_count;
  operand operands[MAX_TENSORS];
  operand_set inputs, outputs; /* the tensors that are read, and written; an inout is in both */
  symbol symbols[MAX_SYMBOLS];
  int order[MAX_SYMBOLS]; /* each symbol after those that its ranges read */
  dtype_choice choices[MAX_TENSORS];
  expr exprs[MAX_EXPRS];
  int condition_count, stride_count;
  condition conditions[MAX_CONDITIONS];
  named_stride strides[MAX_STRIDES];
  operand_set constrained; /* the tensors that have some clause of layout_clauses.h */
  operand_set flexible;    /* those that are optional, or have a dim with '#' */
  operand_set ordered;     /* those that are sorted or distinct */
  bool needs_repair;       /* values that keep to their ranges may still not meet it */
  binding simplest;        /* the smallest that is valid, and not empty if that can be had */
  conventions rules;
  int varied_count, varied[MAX_TENSORS]; /* the tensors that can have a layout of their own */
} signature;

/* Also fails if no shapes can meet the signature. The message gives the column. */
bool signature_parse(signature *sig, const char *text, error *err);
bool signature_parse_under(signature *sig, const char *text, const conventions *rules, error *err);

/* Whether both have tensors of the same names, in the same order. */
bool have_same_operands(const signature *a, const signature *b);

/* Each gives an index, or NONE. */
int signature_operand(const signature *sig, const char *name);
int signature_symbol(const signature *sig, const char *name);

static inline bool is_read(const operand *o) { return o->role != ROLE_OUTPUT; }
static inline bool is_written(const operand *o) { return o->role != ROLE_INPUT; }
static inline bool is_returned(const signature *sig, int index) {
  return sig->rules.expressible[index] == TRAIT_EMPTY;
}
static inline bool is_scalar(const symbol *s) {
  return s->kind == SYMBOL_INT || s->kind == SYMBOL_REAL;
}

static inline symbol_set groups_of(const signature *sig) {
  symbol_set groups = 0;
  for (int i = 0; i < sig->symbol_count; i++)
    groups |= (symbol_set)(sig->symbols[i].kind == SYMBOL_GROUP) << i;
  return groups;
}

/* The integers that a symbol stands for: a group's extents, or else its one value. */
static inline int64_t *symbol_values(const signature *sig, const binding *b, int index) {
  const int group = sig->symbols[index].group;
  return (int64_t *)(group == NONE ? &b->values[index].integer : b->groups[group].extents);
}

static inline int symbol_value_count(const signature *sig, const binding *b, int index) {
  const symbol *s = &sig->symbols[index];
  return s->kind == SYMBOL_GROUP ? b->groups[s->group].count : s->kind != SYMBOL_REAL;
}

/* The number of dims that a term stands for. */
static inline int term_dims(const signature *sig, const binding *b, const term *t) {
  return t->group == NONE ? 1 : b->groups[sig->symbols[t->group].group].count;
}

static inline bool may_be_of_kind(const signature *sig, const operand *o, dtype_kind kind) {
  for (int n = 0; n < sig->choices[o->choice].count; n++)
    if (DTYPES[sig->choices[o->choice].options[n]].kind == kind) return true;
  return false;
}

static inline bool may_share_a_dtype(const signature *sig, const operand *a, const operand *b) {
  const dtype_choice *first = &sig->choices[a->choice], *second = &sig->choices[b->choice];
  for (int i = 0; i < first->count; i++)
    for (int k = 0; k < second->count; k++)
      if (first->options[i] == second->options[k]) return true;
  return false;
}

static inline int64_t largest_item(const signature *sig, const operand *o) {
  int64_t item = 1;
  for (int n = 0; n < sig->choices[o->choice].count; n++)
    item = max64(item, DTYPES[sig->choices[o->choice].options[n]].bytes);
  return item;
}

/* Whether the tensor starts with a group whose first dims it may lack. */
static inline bool may_lack_dims(const operand *o) {
  return o->term_count > 0 && o->terms[0].broadcasts && o->terms[0].group != NONE;
}

/* The number of its terms that are no group, and whether any is one. */
static inline int fixed_rank(const operand *o) {
  int dims = 0;
  for (int t = 0; t < o->term_count; t++) dims += o->terms[t].group == NONE;
  return dims;
}
static inline bool has_groups(const operand *o) { return fixed_rank(o) < o->term_count; }

/* The symbol that a term names by itself, as a dim or a group, or NONE. */
static inline int bare_symbol(const signature *sig, const term *t) {
  if (t->group != NONE) return t->group;
  return sig->exprs[t->expr].op == EXPR_SYMBOL ? sig->exprs[t->expr].left : NONE;
}

/* Whether all cases have the same binding, as an example's do. */
static inline bool has_fixed_shapes(const signature *sig) {
  return sig->symbol_count == 0 && !sig->flexible;
}

#endif
