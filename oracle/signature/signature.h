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
  MAX_EXPRS = 384,
  MAX_NAME = 80,
  MAX_SIGNATURE = 3072,
  NONE = -1,
};

/* Sets of a signature's tensors and of its symbols, with a bit for each by its index. */
typedef uint32_t operand_set, symbol_set;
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

/* A node of an expression. `left` and `right` are indices into signature.exprs. */
typedef struct {
  enum { EXPR_NUMBER, EXPR_SYMBOL, EXPR_ADD, EXPR_SUB, EXPR_MUL, EXPR_DIV, EXPR_MIN, EXPR_MAX } op;
  int left, right; /* for EXPR_SYMBOL, `left` is the symbol */
  int64_t integer;
  double real;
  bool is_real;
  symbol_set symbols; /* that it reads */
} expr;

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
  bool constrained; /* an expression or another's range reads it */
  int column;       /* of its declaration, else of its first mention */
} symbol;

/* An entry of a shape: one dim, or a group of them. */
typedef struct {
  int expr;  /* or NONE */
  int group; /* a symbol, or NONE */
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
} operand;

/* What a target's source settles, where the signature's text does not. The arrays follow the
 * signature's order of tensors. */
typedef struct {
  traits usual[MAX_TENSORS];       /* generated unless a clause says otherwise */
  traits expressible[MAX_TENSORS]; /* only `empty` for a result that is returned */
  operand_set scratch;             /* the inout tensors whose final contents mean nothing */
  bool may_write_nothing;          /* no output is needed: an example that fails shows none */
  bool may_copy_storage;           /* a call may copy a tensor's whole storage, gaps and all */
  bool crash_ends_process;         /* a call cannot be left by a jump, as in an interpreter */
} conventions;

/* Those of a kernel that is written against layoutfuzz.h. */
const conventions *c_conventions(void);

typedef struct {
  int count;
  dtype options[DTYPE_COUNT];
} dtype_choice;

/* A value for every symbol. */
typedef struct {
  union {
    int64_t integer;
    double real;
  } values[MAX_SYMBOLS];
  struct {
    int count;
    int64_t extents[MAX_RANK];
  } groups[MAX_GROUPS];
} binding;

typedef struct {
  char text[MAX_SIGNATURE];
  int operand_count, symbol_count, group_count, choice_count, expr_count;
  operand operands[MAX_TENSORS];
  operand_set inputs, outputs; /* the tensors that are read, and written; an inout is in both */
  symbol symbols[MAX_SYMBOLS];
  int order[MAX_SYMBOLS]; /* each symbol after those that its ranges read */
  dtype_choice choices[MAX_TENSORS];
  expr exprs[MAX_EXPRS];
  binding simplest; /* the smallest that is valid, and not empty if that can be had */
  conventions rules;
  int varied_count, varied[MAX_TENSORS]; /* the tensors that can have a layout of their own */
} signature;

/* Also fails if no shapes can meet the signature. The message gives the column. */
bool signature_parse(signature *sig, const char *text, error *err);
bool signature_parse_under(signature *sig, const char *text, const conventions *rules, error *err);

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

/* The symbol that a term names by itself, as a dim or a group, or NONE. */
static inline int bare_symbol(const signature *sig, const term *t) {
  if (t->group != NONE) return t->group;
  return sig->exprs[t->expr].op == EXPR_SYMBOL ? sig->exprs[t->expr].left : NONE;
}

#endif
