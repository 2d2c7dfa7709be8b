/* What one variant did on one case. */
#ifndef ORACLE_MODEL_VERDICT_H
#define ORACLE_MODEL_VERDICT_H

#include "oracle/model/call.h"
#include "oracle/model/plain_layout.h"

/* Where several apply, the greatest wins. */
typedef enum {
  VERDICT_OK,
  VERDICT_SKIPPED,
  VERDICT_UNSTABLE,
  VERDICT_WRONG_VALUE,
  VERDICT_UNWRITTEN,
  VERDICT_REFUSED,
  VERDICT_INPUT_MODIFIED,
  VERDICT_CRASH,
  VERDICT_STRAY_READ,
  VERDICT_STRAY_WRITE,
  VERDICT_HANG,
  VERDICT_COUNT
} verdict;

extern const char *const VERDICT_NAMES[VERDICT_COUNT];

static inline bool is_failure(verdict v) { return v >= VERDICT_WRONG_VALUE; }

enum { MAX_FRAMES = 8, MAX_FUNCTION = 128 };

#define UNKNOWN_POSITION INT64_MIN

/* Places outside the elements whose contents a kernel changed. */
typedef struct {
  int operand;
  int64_t first;     /* a byte of its storage */
  uint64_t elements; /* a bit for each element-sized place from there on; 0 if there are none */
} stray_writes;

/* What is known of the results of a call that strayed or changed an input. */
typedef enum { VALUES_UNKNOWN, VALUES_RIGHT, VALUES_WRONG } values_state;

typedef struct {
  verdict verdict;
  verdict excused;   /* of a skipped case: the failure on plain layouts that it stands for, or ok */
  int operand;       /* in which the failure shows, or NONE */
  int64_t position;  /* there: a byte of the storage for stray-*, else a row-major index */
  int pass;          /* the conditions under which it showed; see trial.h */
  bool on_copy;      /* it was the run on contiguous copies that failed */
  bool target_bug;   /* not a finding: the reference or the hook failed, or a name was wrong */
  bool cut_short;    /* the kernel did not get to return */
  bool fatal;        /* the process did not survive it */
  bool aborted;      /* a crash on purpose: an assertion, abort() or exit() */
  bool overflowed;   /* a crash on a result too large for its type, or a division by zero */
  bool completed;    /* the kernel returned LF_OK, so there are results */
  bool unmapped;     /* skipped, as its storage could not be mapped */
  bool sanitized;    /* the process had AddressSanitizer */
  bool fake_strides; /* see lf_call. Of a wrong-value: the values themselves are right */
  bool reported;     /* a stray access that came as a reported_stray; `operand` may be NONE */
  values_state values;
  plain_forms plain;   /* the layouts that the oracle ran on */
  double slight_error; /* of a wrong-value: the largest error, if a usual tolerance would miss it */
  double accepting_rtol; /* of a wrong-value: a small rtol that would pass it, or 0 */
  uint64_t other_form;   /* see lf_call */
  stray_writes strays;
  int frame_count;
  struct {
    int module;  /* counts the SOURCEs; NONE for a library that they use */
    int library; /* for such a one, where its path starts in `libraries` */
    uint64_t address;
  } frames[MAX_FRAMES];               /* the stack within the code under test, innermost first */
  char function[MAX_FUNCTION];        /* that failed */
  char source_function[MAX_FUNCTION]; /* of the first frame that is in a SOURCE */
  char thread[80];                    /* of an emulated device, in which the fault arose */
  char libraries[640];                /* strings end to end */
  char detail[MAX_DETAIL];
} outcome;

void outcome_clear(outcome *out);

static inline bool is_stray(verdict v) {
  return v == VERDICT_STRAY_READ || v == VERDICT_STRAY_WRITE;
}

/* A failure that need not spoil the results. */
static inline bool is_side_effect(verdict v) {
  return v == VERDICT_STRAY_READ || v == VERDICT_STRAY_WRITE || v == VERDICT_INPUT_MODIFIED;
}

static inline bool gave_results(const outcome *out) {
  return out->completed && (out->verdict == VERDICT_OK || is_side_effect(out->verdict));
}

/* Makes a failure of `part`, such as "the reference", an error in the target and no finding. */
void blame_target(outcome *out, const char *part);

/* Makes a failure of `part` a skipped case, since its values were beyond the default range. */
void excuse_bold_failure(outcome *out, const char *part);

/* Replaces the outcome with `unstable`, whatever it was. */
void outcome_make_unstable(outcome *out, const char *reason);

/* Replaces the outcome if `v` outranks it, and tells whether it did. */
bool outcome_raise(outcome *out, verdict v, int shows_in, int64_t position, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

#endif
