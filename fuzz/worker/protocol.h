/* What the front end and a serving worker say to each other. Both are of one build, so structs
 * travel as they are.
 *
 * The worker opens with a greeting, its targets and its parts, and then takes orders. Under an
 * order to judge, a child takes requests until it retires. Each request is followed by its cases,
 * earlier ones first, and each reply by the value sets and the script that it names. */
#ifndef FUZZ_WORKER_PROTOCOL_H
#define FUZZ_WORKER_PROTOCOL_H

#include "fuzz/worker/sandbox_state.h"
#include "oracle/judge/judge.h"

typedef struct {
  int target_count;       /* NONE if loading failed */
  size_t parts_bytes;     /* of the names of a collection's parts, a line each */
  bool lacks_module;      /* loading failed on an import, which another Python may have */
  bool needs_new_process; /* loading failed because the example hangs in a fork of its caller */
  error failure;
} greeting;

/* The last two come with file descriptors, and are answered with a process id. */
typedef struct {
  enum {
    ORDER_JUDGE,
    ORDER_FUZZ, /* fuzz in a child, given the shared run and a pipe to hold open while it lives */
    ORDER_PARTS /* serve the parts named after this order in a child, given a socket */
  } kind;
  int slot;
  size_t parts_bytes;
} server_order;

typedef struct {
  bool retire; /* asks only that the next request get a fresh process */
  int target;
  int variant; /* NONE to work out the inputs and run nothing */
  int first_pass;
  rigour how;
  call_limits limits;
  bool one_pass; /* only `first_pass` */
  bool wants_values;
  bool alone;        /* one call of the variant, with no oracle before it */
  bool wants_script; /* of a Python target: a reproducer's plan, and no verdict */
  int before_count;
} request;

typedef struct {
  outcome outcome;
  bool has_inputs, has_expected, has_actual;
  size_t script_bytes;
  double cost;   /* see call_limits */
  bool retiring; /* the next request gets a fresh process anyway */
} reply;

bool send_all(int socket, const void *bytes, size_t size);
bool receive_all(int socket, void *bytes, size_t size);

/* Text of a known size, for the caller to free. NULL if the socket has closed. */
char *receive_text(int socket, size_t bytes);

bool send_descriptor(int socket, int fd);
int receive_descriptor(int socket); /* -1 if the socket has closed */

bool send_case(int socket, const signature *sig, const test_case *c);

/* The case borrows its values from `storage`. */
bool receive_case(int socket, const signature *sig, test_case *c, value_set *storage);

/* The tensors that are written if `written`, else those that are read. */
bool send_values(int socket, const signature *sig, const test_case *c, const value_set *values,
                 bool written);
bool receive_values(int socket, const signature *sig, const test_case *c, value_set *values,
                    bool written);

#endif
