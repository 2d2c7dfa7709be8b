/* What the front end and a serving worker say to each other. Both are of one build, so structs
 * travel as they are.
 *
 * The worker opens with a greeting and its targets. Each request is followed by its cases, earlier
 * ones first, and each reply by the value sets that it names. */
#ifndef FUZZ_WORKER_PROTOCOL_H
#define FUZZ_WORKER_PROTOCOL_H

#include "oracle/judge.h"

typedef struct {
  int target_count; /* NONE if loading failed */
  error failure;
} greeting;

typedef struct {
  bool retire; /* asks only that the next request get a fresh process */
  int target;
  int variant; /* NONE to work out the inputs and run nothing */
  int first_pass;
  rigour how;
  double timeout;
  bool wants_values;
  bool alone; /* one call of the variant, with no oracle before it */
  int before_count;
} request;

typedef struct {
  outcome outcome;
  bool has_inputs, has_expected, has_actual;
  bool retiring; /* the next request gets a fresh process anyway */
} reply;

bool send_all(int socket, const void *bytes, size_t size);
bool receive_all(int socket, void *bytes, size_t size);

bool send_case(int socket, const signature *sig, const test_case *c);

/* The case borrows its values from `storage`. */
bool receive_case(int socket, const signature *sig, test_case *c, value_set *storage);

/* The tensors that are written if `written`, else those that are read. */
bool send_values(int socket, const signature *sig, const test_case *c, const value_set *values,
                 bool written);
bool receive_values(int socket, const signature *sig, const test_case *c, value_set *values,
                    bool written);

/* The worker's side: loads the modules, and answers until the socket closes. */
int serve(int socket, char *const *modules, int module_count);

#endif
