/* What a sandbox shares with the process that watches it. A wild kernel can write here, so the
 * watcher reads a copy, and only once sandbox_state_is_sound() has passed it. */
#ifndef FUZZ_WORKER_SANDBOX_STATE_H
#define FUZZ_WORKER_SANDBOX_STATE_H

#include "oracle/model/verdict.h"

#define CLOCK_STEP 0.01        /* seconds; calls are timed in such steps */
#define EXCUSED_SOFT_LIMIT 0.1 /* while fuzzing */

/* Stands at both ends of shared data, so that a run of wild writes shows. */
#define CANARY UINT64_C(0x5ea1ed0ff1ce9b37)

/* The seconds that one call may take. */
typedef struct {
  double timeout;            /* at most */
  double soft_limit;         /* if not 0, only so long, or a few times `cost` if that is longer */
  double excused_soft_limit; /* the same for an excused call */
  double cost;               /* of the longest call that has returned; 0 while it is not known */
} call_limits;

double call_limit(const call_limits *limits, bool excused);

enum { MOST_EXCUSED_SKIPS = 1024, MOST_LOGGED_CALLS = 4096 };

/* The calls of one case that refused it by aborting. Where the process cannot go on after one, or
 * is not trusted, a new process judges the case again and takes these as refused without a call. */
typedef struct {
  uint64_t calls[MOST_LOGGED_CALLS / 64]; /* a bit for each, in the order in which they are made */
  int count;
  bool ended_process;
  char reason[MAX_DETAIL]; /* of the last */
} refusal_log;

typedef struct {
  volatile uint64_t canary;
  call_limits limits;
  bool wants_stack;   /* also for stray accesses, which are common and need none to be grouped */
  bool fuzzing;       /* excused calls may be skipped to save time */
  bool irreplaceable; /* no other process takes over if this one ends */

  volatile uint64_t calls; /* started so far */
  volatile bool in_call;
  volatile bool excused;     /* see lf_call */
  bool on_plain_layouts;     /* see lf_call */
  volatile bool tainted;     /* a call was cut short, and may have left a lock held */
  bool was_tainted;          /* already before the last call that was cut short */
  unsigned excused_losses;   /* excused calls that hung or cost a process */
  unsigned excused_skips;    /* still to be made up for the last of those */
  bool refusals_end_process; /* since the kernel has proved unfit for calls after one */
  bool outlived_refusal;     /* a call was made after one, in this process */
  refusal_log refusals;
  outcome fatal_outcome; /* `fatal` is set if the process died knowing why */
  volatile uint64_t end_canary;
} sandbox_state;

static inline bool canaries_intact(const sandbox_state *s) {
  return s->canary == CANARY && s->end_canary == CANARY;
}

/* Leaves `fatal_outcome` to outcome_distrust(). */
bool sandbox_state_is_sound(const sandbox_state *s);

/* What became of the case of a process that ended with this wait status. */
void sandbox_cause_of_death(const sandbox_state *s, int status, outcome *out);

const char *signal_name(int number);

#endif
