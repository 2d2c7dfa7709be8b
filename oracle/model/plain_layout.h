/* The layouts on which the oracle runs: row-major, unless the kernel does not take that. */
#ifndef ORACLE_MODEL_PLAIN_LAYOUT_H
#define ORACLE_MODEL_PLAIN_LAYOUT_H

#include "oracle/model/case.h"

/* The plainest first. All start at offset 0, and share no storage. */
typedef enum {
  PLAIN_ROW_MAJOR, /* or the plainest layout that the signature's clauses leave */
  PLAIN_COLUMN_MAJOR,
  PLAIN_CHANNELS_LAST,
  PLAIN_OWN_ORDER,      /* dense, with the dims in the order that the case gives them */
  PLAIN_PADDED_ROWS,    /* row-major, each row starting on a multiple of 256 bytes */
  PLAIN_PADDED_COLUMNS, /* column-major, likewise */
  PLAIN_AS_GIVEN,       /* the kernel takes none of those, so the case's layout stays */
  PLAIN_FORM_COUNT
} plain_form;

typedef struct {
  uint8_t of[MAX_TENSORS]; /* a plain_form for each tensor */
  bool page_aligned; /* each storage starts a page, for a kernel that wants more than 64 bytes */
} plain_forms;

/* Whether these are the forms of the usual row-major copy, and not those of a kernel that declined
 * it. The search for other forms always asks for pages. */
static inline bool is_usual_copy(const plain_forms *forms) { return !forms->page_aligned; }

extern const char *const PLAIN_FORM_NAMES[PLAIN_FORM_COUNT];

/* The case `c` in those forms. False if the signature does not allow one of them. */
bool case_in_plain_forms(const signature *sig, const test_case *c, const plain_forms *forms,
                         test_case *plain);

#endif
