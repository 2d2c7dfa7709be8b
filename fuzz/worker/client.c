#include "fuzz/worker/client.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool answers_within(const client *c, double seconds) {
  struct pollfd readable = {.fd = c->socket, .events = POLLIN};
  /* In short waits, so that time spent suspended hardly counts. */
  for (int64_t tenths = 0; (double)tenths < 10 * seconds; tenths++)
    if (poll(&readable, 1, 100) > 0) return true;
  return false;
}

static bool hear_greeting(client *c, error *err) {
  greeting hello;
  if (!answers_within(c, c->timeout + 60)) return FAIL(err, "the kernel's code hangs as it loads");
  if (!receive_all(c->socket, &hello, sizeof hello)) {
    tap_drain(&c->output, false);
    return FAIL(err, "the worker died while it loaded the kernel's code\n%s", c->output.tail);
  }
  if (hello.target_count == NONE) return FAIL(err, "%s", hello.failure.text);
  c->target_count = hello.target_count;
  c->targets = must(calloc((size_t)c->target_count + 1, sizeof *c->targets));
  return receive_all(c->socket, c->targets, (size_t)c->target_count * sizeof *c->targets) ||
         FAIL(err, "the worker died while it listed the targets");
}

bool client_start(client *c, const program *p, double timeout, error *err) {
  *c = (client){.program = p, .timeout = timeout};
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    die("cannot make a socket pair: %s", strerror(errno));
  c->socket = ends[0];
  tap_open(&c->output);
  string_list argv = {0};
  program_command(p, "serve", 0, &argv);
  const launch l = {argv.items,          &p->environment, c->output.write_end,
                    c->output.write_end, ends[1],         0};
  const bool started = process_start(&l, &c->pid, err);
  close(ends[1]);
  list_free(&argv);
  return started && hear_greeting(c, err);
}

void client_stop(client *c) {
  if (!c->program) return;
  if (c->pid > 0) {
    kill(-c->pid, SIGKILL);
    process_wait(c->pid);
  }
  close(c->socket);
  tap_close(&c->output);
  free(c->targets);
  *c = (client){0};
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

static bool exchange(client *c, const case_file *file, const query *q, reply *answer) {
  const signature *sig = &file->target->sig;
  const request asked = {.target = (int)(file->target - c->targets),
                         .variant = q->variant,
                         .first_pass = q->first_pass,
                         .how = q->how,
                         .timeout =
                             q->timeout > 0 && q->timeout < c->timeout ? q->timeout : c->timeout,
                         .wants_values = q->values != NULL,
                         .alone = q->alone,
                         .before_count = file->before_count};
  bool alive =
      !(q->fresh && c->used) || send_all(c->socket, &(request){.retire = true}, sizeof asked);
  alive = alive && send_all(c->socket, &asked, sizeof asked);
  for (int i = 0; alive && i < file->before_count; i++)
    alive = send_case(c->socket, sig, &file->before[i]);
  alive = alive && send_case(c->socket, sig, &file->c) &&
          answers_within(c, 600 + 1000 * c->timeout) &&
          receive_all(c->socket, answer, sizeof *answer);
  case_values *v = q->values;
  if (!alive || !v) return alive;
  v->has_inputs = answer->has_inputs;
  v->has_expected = answer->has_expected;
  v->has_actual = answer->has_actual;
  return (!v->has_inputs || receive_values(c->socket, sig, &file->c, &v->inputs, false)) &&
         (!v->has_expected || receive_values(c->socket, sig, &file->c, &v->expected, true)) &&
         (!v->has_actual || receive_values(c->socket, sig, &file->c, &v->actual, true));
}

void client_judge(client *c, const case_file *file, query q, outcome *out) {
  reply answer;
  const bool alive = exchange(c, file, &q, &answer);
  c->output.tail[0] = '\0';
  tap_drain(&c->output, c->echo_output);
  if (!alive) die("the worker stopped answering\n%s", c->output.tail);
  c->used = !answer.retiring;
  *out = answer.outcome;
  if (out->verdict == VERDICT_CRASH) add_last_line(c->output.tail, out);
}

phrase client_frame_text(const client *c, const outcome *out, int frame) {
  phrase text = {""}, address;
  PRINT_TO(address.text, "0x%" PRIx64, out->frames[frame].address);
  char *module = c->program->modules.items[out->frames[frame].module];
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
