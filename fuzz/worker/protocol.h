/* What the front end and a serving worker say to each other. Both are of one build, so structs
 * travel as they are.
 *
 * The worker opens with a greeting, its targets and its parts, and then takes orders. Under an
 * order to judge, a child takes requests until it retires. Each request is followed by its cases,
 * earlier ones first, and each reply by the value sets and the script that it names. */
#ifndef FUZZ_WORKER_PROTOCOL_H
#define FUZZ_WORKER_PROTOCOL_H

#include "fuzz/worker/executor.h"

typedef struct {
  int target_count;       /* NONE if loading failed */
  size_t parts_bytes;     /* of the names of a collection's parts, a line each */
  bool lacks_module;      /* loading failed on an import, which another Python may have */
  bool needs_new_process; /* loading failed because the example hangs in a fork of its caller */
  bool has_threads;       /* loading has started some, which a fork lacks */
  error failure;
} greeting;

/* ORDER_FUZZ and ORDER_PARTS come with file descriptors, and are answered with a process id. */
typedef struct {
  enum {
    ORDER_JUDGE,
    /* Fuzz in a child, given the shared run and a socket to hold open while it lives. The text that
     * follows has lines of NAME=VALUE for its environment. */
    ORDER_FUZZ,
    ORDER_PARTS, /* serve the parts named after this order in a child, given a socket */
    ORDER_VARY   /* answer the request of variations.h that follows, with new targets and a text */
  } kind;
  int slot;
  int keep;          /* so many of the registered targets, before variations are added */
  size_t text_bytes; /* of the text that follows */
} server_order;

typedef struct {
  bool retire; /* asks only that the next request get a fresh process */
  int target;
  query query; /* its pointers only tell what is wanted */
  call_limits limits;
  int before_count;
  bool refusals_end_process; /* see sandbox_state */
  refusal_log refusals;      /* that earlier processes met on this request */
  bool has_signature;        /* one follows, to be used in place of the registered one */
} request;

typedef struct {
  outcome outcome;
  bool has_inputs, has_expected, has_actual;
  size_t script_bytes;
  double cost;   /* see call_limits */
  bool retiring; /* the next request gets a fresh process anyway */
  bool outlived_refusal;
  refusal_log refusals;
} reply;

bool send_all(int socket, const void *bytes, size_t size);
bool receive_all(int socket, void *bytes, size_t size);

/* Text of a known size, for the caller to free. NULL if the socket has closed. */
char *receive_text(int socket, size_t bytes);

/* The same, for text that comes after its size. */
bool send_sized_text(int socket, const char *text);
char *receive_sized_text(int socket);

/* The receiver owns the target's `origin`. */
bool send_target(int socket, const target *t);
bool receive_target(int socket, target *t);

bool send_descriptor(int socket, int fd);
int receive_descriptor(int socket); /* -1 if the socket has closed */

bool send_case(int socket, const signature *sig, const test_case *c);

/* The case borrows its values from `storage`. */
bool receive_case(int socket, const signature *sig, test_case *c, value_set *storage);

bool send_values(int socket, const test_case *c, operand_set which, const value_set *values);
bool receive_values(int socket, const signature *sig, const test_case *c, operand_set which,
                    value_set *values);

#endif
