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

/* A node of an expression. Operands are indices into signature.exprs. */
typedef struct {
  enum { EXPR_NUMBER, EXPR_SYMBOL, EXPR_ADD, EXPR_SUB, EXPR_MUL, EXPR_DIV, EXPR_MIN, EXPR_MAX } op;
  int left, right; /* for EXPR_SYMBOL, `left` is the symbol */
  int64_t integer;
  double real;
  bool is_real;
  uint32_t symbols; /* a bit for each that it reads */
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
  bool never_negative; /* `is not reversed` holds for size-1 dims too */
  uint32_t may_alias;  /* a bit for each input */
} operand;

/* What a target's source settles, where the signature's text does not. The arrays and the bits
 * follow the signature's order of tensors. */
typedef struct {
  traits usual[MAX_TENSORS];       /* generated unless a clause says otherwise */
  traits expressible[MAX_TENSORS]; /* only `empty` for a result that is returned */
  uint32_t scratch;        /* a bit for each inout tensor whose final contents mean nothing */
  bool may_write_nothing;  /* as a function that fails on its example has shown no results */
  bool may_copy_storage;   /* a call may copy a tensor's whole storage, gaps and all */
  bool crash_ends_process; /* a call cannot be left by a jump, as one in an interpreter cannot */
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

/* The symbol that a term names by itself, as a dim or a group, or NONE. */
static inline int bare_symbol(const signature *sig, const term *t) {
  if (t->group != NONE) return t->group;
  return sig->exprs[t->expr].op == EXPR_SYMBOL ? sig->exprs[t->expr].left : NONE;
}

#endif
