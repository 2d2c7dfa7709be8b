#include "fuzz/worker/executor.h"

#include "fuzz/worker/soundness.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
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

static bool answers_within(const executor *ex, double seconds) {
  struct pollfd readable = {.fd = ex->socket, .events = POLLIN};
  /* In short waits, so that time spent suspended hardly counts. */
  for (int64_t tenths = 0; (double)tenths < 10 * seconds; tenths++)
    if (poll(&readable, 1, 100) > 0) return true;
  return false;
}

static bool hear_greeting(executor *ex, greeting *hello, error *err) {
  /* A framework takes long to import, and its examples are run as it loads. */
  if (!answers_within(ex, ex->timeout + (ex->program->in_python ? 600 : 60)))
    return FAIL(err, "the kernel's code hangs as it loads");
  if (!receive_all(ex->socket, hello, sizeof *hello)) {
    output_pipe_drain(&ex->output, false);
    return FAIL(err, "the worker died while it loaded the kernel's code\n%s", ex->output.tail);
  }
  if (hello->target_count == NONE) return FAIL(err, "%s", hello->failure.text);
  ex->target_count = hello->target_count;
  ex->targets = must(calloc((size_t)ex->target_count + 1, sizeof *ex->targets));
  ex->costs = must(calloc((size_t)ex->target_count + 1, sizeof *ex->costs));
  char *parts = receive_all(ex->socket, ex->targets, (size_t)ex->target_count * sizeof *ex->targets)
                    ? receive_text(ex->socket, hello->parts_bytes)
                    : NULL;
  if (!parts) return FAIL(err, "the worker died while it listed the targets");
  for (char *rest = parts, *name; (name = strsep(&rest, "\n")) && *name;)
    list_add(&ex->parts, name);
  free(parts);
  return true;
}

bool executor_greet(executor *ex, error *err) {
  greeting hello;
  return hear_greeting(ex, &hello, err);
}

static void open_socket_pair(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    die("cannot make a socket pair: %s", strerror(errno));
}

static bool start_worker(executor *ex, const char *interpreter, greeting *hello, error *err) {
  const program *p = ex->program;
  output_pipe_open(&ex->output);
  ex->socket = p->attached;
  if (p->attached) return hear_greeting(ex, hello, err);
  int ends[2];
  open_socket_pair(ends);
  ex->socket = ends[0];
  string_list argv = {0};
  if (interpreter) list_add(&argv, interpreter);
  /* In place of a slot, the seconds after which a Python example has hung as it loads. */
  program_command(p, "serve", (int)ex->timeout + 1, &argv);
  const launch l = {argv.items,           &p->environment, ex->output.write_end,
                    ex->output.write_end, ends[1],         0};
  const bool started = process_start(&l, &ex->pid, err);
  close(ends[1]);
  list_free(&argv);
  return started && hear_greeting(ex, hello, err);
}

bool executor_start(executor *ex, const program *p, double timeout, error *err) {
  greeting hello = {0};
  *ex = (executor){.program = p, .timeout = timeout};
  if (start_worker(ex, p->interpreters.count ? p->interpreters.items[0] : NULL, &hello, err))
    return true;
  if (!hello.lacks_module || p->interpreters.count < 2) return false;
  executor_stop(ex);
  *ex = (executor){.program = p, .timeout = timeout};
  error second;
  if (!start_worker(ex, p->interpreters.items[1], &hello, &second))
    return !hello.lacks_module && FAIL(err, "%s", second.text);
  fprintf(stderr, "%s lacks a module, so %s is used\n", p->interpreters.items[0],
          p->interpreters.items[1]);
  return true;
}

void executor_stop(executor *ex) {
  if (!ex->program) return;
  if (ex->pid > 0) {
    kill(-ex->pid, SIGKILL);
    process_wait(ex->pid);
  }
  close(ex->socket);
  output_pipe_close(&ex->output);
  free(ex->targets);
  free(ex->costs);
  list_free(&ex->parts);
  *ex = (executor){0};
}

static _Noreturn void lost_worker(executor *ex) {
  output_pipe_drain(&ex->output, false);
  die("the worker stopped answering\n%s", ex->output.tail);
}

static bool retire_child(executor *ex) {
  const bool sent = !ex->used || send_all(ex->socket, &(request){.retire = true}, sizeof(request));
  ex->used = false;
  return sent;
}

/* `second` may be -1. */
static pid_t order_child(executor *ex, server_order given, const char *parts, int first,
                         int second) {
  pid_t pid;
  given.parts_bytes = strlen(parts);
  if (!retire_child(ex) || !send_all(ex->socket, &given, sizeof given) ||
      !send_all(ex->socket, parts, given.parts_bytes) || !send_descriptor(ex->socket, first) ||
      (second >= 0 && !send_descriptor(ex->socket, second)) ||
      !receive_all(ex->socket, &pid, sizeof pid))
    lost_worker(ex);
  return pid;
}

void executor_open_parts(executor *collection, const string_list *names, executor *ex) {
  int ends[2];
  open_socket_pair(ends);
  *ex =
      (executor){.program = collection->program, .timeout = collection->timeout, .socket = ends[0]};
  ex->output = (output_pipe){.read_end = dup(collection->output.read_end), .write_end = -1};
  char *lines = NULL;
  size_t size;
  FILE *to = must(open_memstream(&lines, &size));
  for (int i = 0; i < names->count; i++) fprintf(to, "%s\n", names->items[i]);
  fclose(to);
  order_child(collection, (server_order){.kind = ORDER_PARTS}, lines, ends[1], -1);
  close(ends[1]);
  free(lines);
}

pid_t executor_start_worker(executor *ex, int run_fd, int slot, int *exit_notice) {
  int ends[2];
  open_socket_pair(ends);
  const pid_t pid =
      order_child(ex, (server_order){.kind = ORDER_FUZZ, .slot = slot}, "", run_fd, ends[1]);
  close(ends[1]);
  *exit_notice = ends[0];
  return pid;
}

void case_values_free(case_values *values) {
  value_set_free(&values->inputs);
  value_set_free(&values->expected);
  value_set_free(&values->actual);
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

static bool exchange(executor *ex, const case_file *file, const query *q, reply *answer) {
  const signature *sig = &file->target->sig;
  const request asked = {.target = (int)(file->target - ex->targets),
                         .variant = q->variant,
                         .first_pass = q->first_pass,
                         .how = q->how,
                         .limits = limits_for(ex, file, q),
                         .one_pass = q->one_pass,
                         .wants_values = q->values != NULL,
                         .alone = q->alone,
                         .wants_script = q->script != NULL,
                         .order = q->order,
                         .before_count = file->before_count};
  /* What one target's kernel did to the process must not be put down to another's. */
  bool alive = (!q->fresh && asked.target == ex->last_target) || retire_child(ex);
  ex->last_target = asked.target;
  alive = alive && (ex->used || send_all(ex->socket, &(server_order){.kind = ORDER_JUDGE},
                                         sizeof(server_order)));
  alive = alive && send_all(ex->socket, &asked, sizeof asked);
  for (int i = 0; alive && i < file->before_count; i++)
    alive = send_case(ex->socket, sig, &file->before[i]);
  alive = alive && send_case(ex->socket, sig, &file->c) &&
          answers_within(ex, 600 + 1000 * ex->timeout) &&
          receive_all(ex->socket, answer, sizeof *answer);
  if (alive && q->script && answer->script_bytes)
    alive = (*q->script = receive_text(ex->socket, answer->script_bytes)) != NULL;
  case_values *v = q->values;
  if (!alive || !v) return alive;
  v->has_inputs = answer->has_inputs;
  v->has_expected = answer->has_expected;
  v->has_actual = answer->has_actual;
  return (!v->has_inputs || receive_values(ex->socket, sig, &file->c, &v->inputs, false)) &&
         (!v->has_expected || receive_values(ex->socket, sig, &file->c, &v->expected, true)) &&
         (!v->has_actual || receive_values(ex->socket, sig, &file->c, &v->actual, true));
}

void executor_judge(executor *ex, const case_file *file, query q, outcome *out) {
  reply answer;
  const bool alive = exchange(ex, file, &q, &answer);
  ex->output.tail[0] = '\0';
  output_pipe_drain(&ex->output, ex->echo_output);
  if (!alive) lost_worker(ex);
  ex->used = !answer.retiring;
  *out = answer.outcome;
  double *cost = executor_cost(ex, file->target);
  if (answer.cost > *cost) *cost = fmin(answer.cost, ex->timeout);
  /* A fuzz binary has no modules but itself. */
  outcome_distrust(out, &file->target->sig, &file->c, (int)max64(ex->program->modules.count, 1));
  if (out->verdict == VERDICT_CRASH) add_last_line(ex->output.tail, out);
}

phrase executor_frame_text(const executor *ex, const outcome *out, int frame) {
  phrase text = {""}, address;
  PRINT_TO(address.text, "0x%" PRIx64, out->frames[frame].address);
  char *module = ex->program->modules.items[out->frames[frame].module];
  char *const argv[] = {"addr2line", "-Cfsipe", module, address.text, NULL};
  size_t size;
  error ignored;
  char *lines = process_output(argv, -1, &size, &ignored);
  /* "function at file:line", then the same for each function that it is inlined into. */
  for (char *rest = lines, *line; rest && (line = strsep(&rest, "\n")) && *line;) {
    const char *inlined = " (inlined by) ", *at = strstr(line, " at ");
    if (strncmp(line, inlined, strlen(inlined)) == 0) line += strlen(inlined);
    if (!at || strchr(at, '?')) continue;
    APPEND(text.text, "%s%.*s (%.*s)", text.text[0] ? " in " : "", (int)strcspn(line, "( "), line,
           (int)strcspn(at + 4, " "), at + 4);
  }
  free(lines);
  if (!text.text[0])
    PRINT_TO(text.text, "%s", frame == 0 && out->function[0] ? out->function : address.text);
  return text;
}
