#include "fuzz/worker/fork_executor.h"

#include "fuzz/source/address_text.h"
#include "fuzz/worker/soundness.h"
#include "fuzz/worker/variations.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Longer than while fuzzing, as a probe that is skipped by mistake costs a simpler witness. */
#define EXCUSED_PROBE_SOFT_LIMIT (2 * EXCUSED_SOFT_LIMIT)

/* The connection to a serving worker. */
typedef struct {
  const program *program;
  pid_t pid; /* 0 if another process started it */
  int socket;
  uint64_t last_name; /* a hash of that of the last target to be run */
  bool used;          /* a process that has run something waits for the next request */
  int unfit_target;   /* 1 + the last target whose kernel failed only after its refusals, or 0 */
  bool has_threads;   /* see greeting */
  output_pipe output;
} worker_link;

static bool answers_within(const worker_link *link, double seconds) {
  struct pollfd readable = {.fd = link->socket, .events = POLLIN};
  /* In short waits, so that time spent suspended hardly counts. */
  for (int64_t tenths = 0; (double)tenths < 10 * seconds; tenths++)
    if (poll(&readable, 1, 100) > 0) return true;
  return false;
}

bool fork_executor_greet(executor *ex, greeting *hello, error *err) {
  worker_link *link = ex->state;
  /* A framework takes long to import, and its examples are run as it loads. */
  if (!answers_within(link, ex->timeout + (link->program->kind->loads_slowly ? 600 : 60)))
    return FAIL(err, "the kernel's code hangs as it loads");
  if (!receive_all(link->socket, hello, sizeof *hello)) {
    output_pipe_drain(&link->output, false);
    return FAIL(err, "the worker died while it loaded the kernel's code\n%s", link->output.tail);
  }
  if (hello->target_count == NONE) return FAIL(err, "%s", hello->failure.text);
  link->has_threads = hello->has_threads;
  ex->target_count = hello->target_count;
  ex->targets = must(calloc((size_t)ex->target_count + 1, sizeof *ex->targets));
  ex->costs = must(calloc((size_t)ex->target_count + 1, sizeof *ex->costs));
  bool alive = true;
  for (int i = 0; alive && i < ex->target_count; i++)
    alive = receive_target(link->socket, &ex->targets[i]);
  AUTO_FREE char *parts = alive ? receive_text(link->socket, hello->parts_bytes) : NULL;
  if (!parts) return FAIL(err, "the worker died while it listed the targets");
  list_split(&ex->parts, parts, "\n");
  return true;
}

static void open_socket_pair(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    die("cannot make a socket pair: %s", strerror(errno));
}

static _Noreturn void lost_worker(worker_link *link) {
  output_pipe_drain(&link->output, false);
  die("the worker stopped answering\n%s", link->output.tail);
}

static bool retire_child(worker_link *link) {
  const bool sent =
      !link->used || send_all(link->socket, &(request){.retire = true}, sizeof(request));
  link->used = false;
  return sent;
}

/* `second` may be -1. */
static pid_t order_child(worker_link *link, server_order given, const string_list *lines, int first,
                         int second) {
  pid_t pid;
  TEXT_BUFFER(joined);
  for (int i = 0; i < lines->count; i++) text_add(&joined, "%s\n", lines->items[i]);
  const char *text = text_of(&joined);
  given.text_bytes = strlen(text);
  if (!retire_child(link) || !send_all(link->socket, &given, sizeof given) ||
      !send_all(link->socket, text, given.text_bytes) || !send_descriptor(link->socket, first) ||
      (second >= 0 && !send_descriptor(link->socket, second)) ||
      !receive_all(link->socket, &pid, sizeof pid))
    lost_worker(link);
  return pid;
}

/* A fork of the serving worker has the program loaded already. A compiled one loads in a few
 * milliseconds, which count only in a brief turn. */
static bool is_forked(const worker_link *link, const worker_order *order) {
  return link->program->kind->loads_slowly ||
         (order->is_brief && !order->wrapper.count && !link->has_threads);
}

static bool start_fuzzing(executor *ex, const worker_order *order, worker_process *started,
                          error *err) {
  worker_link *link = ex->state;
  *started = (worker_process){.is_wrapper = order->wrapper.count > 0};
  if (is_forked(link, order)) {
    int ends[2];
    open_socket_pair(ends);
    started->pid = order_child(link, (server_order){.kind = ORDER_FUZZ, .slot = order->slot},
                               &order->environment, order->run_fd, ends[1]);
    close(ends[1]);
    started->exit_notice = ends[0];
    return true;
  }
  AUTO_LIST argv = {0}, environment = {0};
  list_extend(&argv, &order->wrapper);
  program_command(link->program, "fuzz", order->slot, &argv);
  list_extend(&environment, &link->program->environment);
  list_extend(&environment, &order->environment);
  const launch how = {argv.items,    &environment,  started->is_wrapper ? order->output : -1,
                      order->output, order->run_fd, started->is_wrapper ? SIGTERM : 0};
  return process_start(&how, &started->pid, err);
}

/* An assertion's message is the last thing that the kernel printed. */
static void add_last_line(char *printed, outcome *out) {
  size_t length = strlen(printed);
  while (length && isspace((unsigned char)printed[length - 1])) printed[--length] = '\0';
  const char *line = strrchr(printed, '\n') ? strrchr(printed, '\n') + 1 : printed;
  const char *after_program = strstr(line, ": ");
  if (strncmp(line, "worker-", 7) == 0 && after_program) line = after_program + 2;
  if (*line) APPEND(out->detail, ", after printing: %s", line);
}

static call_limits limits_for(const executor *ex, const case_file *file, const query *q) {
  /* Where the verdict will be reported, a slow case must not be skipped for want of time. */
  const bool is_final = q->how == RIGOUR_FULL && !q->is_probe && q->timeout == 0;
  return (call_limits){.timeout = ex->timeout,
                       .soft_limit = q->timeout,
                       .excused_soft_limit = is_final ? 0 : EXCUSED_PROBE_SOFT_LIMIT,
                       .cost = *executor_cost(ex, file->target)};
}

static bool exchange(executor *ex, const case_file *file, const query *q,
                     const refusal_log *refusals, reply *answer) {
  worker_link *link = ex->state;
  const signature *sig = &file->target->sig;
  const test_case *c = &file->c;
  const int index = file->target->number;
  const request asked = {.target = index,
                         .query = *q,
                         .limits = limits_for(ex, file, q),
                         .before_count = file->before_count,
                         .refusals_end_process = link->unfit_target == 1 + index,
                         .refusals = *refusals,
                         .has_signature = ex->narrowed};
  /* What one target's kernel did to the process must not be put down to another's. */
  const uint64_t name = hash_name(0, file->target->name);
  bool alive = (!q->fresh && name == link->last_name) || retire_child(link);
  link->last_name = name;
  alive = alive && (link->used || send_all(link->socket, &(server_order){.kind = ORDER_JUDGE},
                                           sizeof(server_order)));
  alive = alive && send_all(link->socket, &asked, sizeof asked) &&
          (!asked.has_signature || send_all(link->socket, sig, sizeof *sig));
  for (int i = 0; alive && i < file->before_count; i++)
    alive = send_case(link->socket, sig, &file->before[i]);
  alive = alive && send_case(link->socket, sig, c) &&
          answers_within(link, 600 + 1000 * ex->timeout) &&
          receive_all(link->socket, answer, sizeof *answer);
  if (alive && q->script && answer->script_bytes)
    alive = (*q->script = receive_text(link->socket, answer->script_bytes)) != NULL;
  case_values *v = q->values;
  if (!alive || !v) return alive;
  v->has_inputs = answer->has_inputs;
  v->has_expected = answer->has_expected;
  v->has_actual = answer->has_actual;
  return (!v->has_inputs || receive_values(link->socket, sig, c, sig->inputs, &v->inputs)) &&
         (!v->has_expected || receive_values(link->socket, sig, c, sig->outputs, &v->expected)) &&
         (!v->has_actual || receive_values(link->socket, sig, c, sig->outputs, &v->actual));
}

/* A refusal may end the process, or leave the kernel unfit for the calls after it. So the case is
 * judged again without the calls that refused, until it passes or fails with none of them made. */
static reply ask_until_settled(executor *ex, const case_file *file, const query *q) {
  worker_link *link = ex->state;
  refusal_log known = {0};
  for (bool failed_before = false;;) {
    reply answer;
    const bool alive = exchange(ex, file, q, &known, &answer);
    link->output.tail[0] = '\0';
    output_pipe_drain(&link->output, ex->echo_output);
    if (!alive) lost_worker(link);
    link->used = !answer.retiring;
    const bool ended = answer.refusals.ended_process;
    const bool fails = !ended && (is_failure(answer.outcome.verdict) || answer.outcome.excused);
    if (failed_before && !fails) link->unfit_target = 1 + file->target->number;
    if (answer.refusals.count <= known.count || !(ended || (fails && answer.outlived_refusal)))
      return answer;
    failed_before |= fails;
    known = answer.refusals;
    known.ended_process = false;
  }
}

static void judge_case(executor *ex, const case_file *file, const query *q, outcome *out) {
  worker_link *link = ex->state;
  const reply answer = ask_until_settled(ex, file, q);
  *out = answer.outcome;
  double *cost = executor_cost(ex, file->target);
  if (answer.cost > *cost) *cost = fmin(answer.cost, ex->timeout);
  outcome_distrust(out, &file->target->sig, &file->c, link->program->modules.count);
  if (out->verdict == VERDICT_CRASH) add_last_line(link->output.tail, out);
}

static json_t *vary(executor *ex, const json_t *asked) {
  worker_link *link = ex->state;
  AUTO_FREE char *text = must(json_dumps(asked, 0));
  const int kept = ex->target_count + ex->variation_count;
  const server_order given = {.kind = ORDER_VARY, .keep = kept, .text_bytes = strlen(text)};
  int count;
  if (!retire_child(link) || !send_all(link->socket, &given, sizeof given) ||
      !send_all(link->socket, text, given.text_bytes) ||
      !receive_all(link->socket, &count, sizeof count))
    lost_worker(link);
  ex->costs = must(realloc(ex->costs, ((size_t)count + 1) * sizeof *ex->costs));
  for (int number = kept; number < count; number++) {
    target *added = must(malloc(sizeof *added));
    *LIST_PUSH(ex->variations, ex->variation_count) = added;
    ex->costs[number] = 0;
    if (!receive_target(link->socket, added)) lost_worker(link);
  }
  AUTO_FREE char *answer = receive_sized_text(link->socket);
  if (!answer) lost_worker(link);
  output_pipe_drain(&link->output, false);
  return must(json_loads(answer, 0, NULL));
}

static phrase frame_text(const executor *ex, const outcome *out, int frame) {
  const program *p = ((const worker_link *)ex->state)->program;
  const int module = out->frames[frame].module;
  return address_text(module == NONE ? out->libraries + out->frames[frame].library
                                     : p->modules.items[module],
                      out->frames[frame].address);
}

static void stop(executor *ex) {
  worker_link *link = ex->state;
  worker_stop(&(worker_process){.pid = link->pid});
  close(link->socket);
  output_pipe_close(&link->output);
  free(link);
  forget_variations(ex, 0);
  free((void *)ex->variations);
  for (int i = 0; i < ex->target_count; i++) free((void *)ex->targets[i].origin);
  free(ex->targets);
  free(ex->costs);
  list_free(&ex->parts);
}

static worker_link *begin(executor *ex, const program *p, double timeout) {
  static const executor_kind kind = {judge_case, start_fuzzing, frame_text, stop, vary};
  worker_link *link = must(calloc(1, sizeof *link));
  link->program = p;
  *ex = (executor){&kind, link, .timeout = timeout, .fresh_is_slow = p->kind->loads_slowly,
                   .last_output = link->output.tail};
  return link;
}

static bool start_serving(executor *ex, const program *p, double timeout, int interpreter,
                          greeting *hello, error *err) {
  worker_link *link = begin(ex, p, timeout);
  *hello = (greeting){0};
  output_pipe_open(&link->output);
  if (p->worker_socket) {
    link->socket = fcntl(p->worker_socket, F_DUPFD_CLOEXEC, 0);
    return fork_executor_greet(ex, hello, err);
  }
  int ends[2];
  open_socket_pair(ends);
  link->socket = ends[0];
  AUTO_LIST argv = {0};
  if (p->interpreters.count) list_add(&argv, p->interpreters.items[interpreter]);
  program_command(p, "serve", (int)timeout + 1, &argv);
  const int output = link->output.write_end;
  const bool started = process_start(
      &(launch){argv.items, &p->environment, output, output, ends[1], 0}, &link->pid, err);
  close(ends[1]);
  return started && fork_executor_greet(ex, hello, err);
}

bool fork_executor_start(executor *ex, const program *p, double timeout, greeting *hello,
                         error *err) {
  if (start_serving(ex, p, timeout, 0, hello, err)) return true;
  if (!hello->lacks_module || p->interpreters.count < 2) return false;
  executor_stop(ex);
  error second;
  if (!start_serving(ex, p, timeout, 1, hello, &second))
    return !hello->lacks_module && FAIL(err, "%s", second.text);
  fprintf(stderr, "%s lacks a module, so %s is used\n", p->interpreters.items[0],
          p->interpreters.items[1]);
  return true;
}

void fork_executor_open_parts(executor *collection, const string_list *names, executor *ex) {
  worker_link *parent = collection->state, *link = begin(ex, parent->program, collection->timeout);
  int ends[2];
  open_socket_pair(ends);
  link->socket = ends[0];
  link->output = (output_pipe){.read_end = dup(parent->output.read_end), .write_end = -1};
  order_child(parent, (server_order){.kind = ORDER_PARTS}, names, ends[1], -1);
  close(ends[1]);
}

void fork_executor_drain(executor *ex) {
  output_pipe_drain(&((worker_link *)ex->state)->output, false);
}
