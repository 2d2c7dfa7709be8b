/* Finds the command that was named, opens its campaign and runs it. Only workers call kernels. */
#include "fuzz/cli/commands.h"
#include "support/process.h"

#include <errno.h>
#include <string.h>

typedef struct {
  const char *name, *arguments, *summary;
  command_function *run;
  int purpose; /* of its campaign, or NONE if it opens its own or needs none */
} command_info;

static const command_info COMMANDS[] = {
    {"list", "[SOURCE...]", "Show the targets and their signatures", run_list, TO_LIST},
    {"fuzz", "[SOURCE...]", "Search for layouts that break the targets", run_fuzz, TO_FUZZ},
    {"replay", "[SOURCE...] [CASE|DIR...]", "Run case files, or else the corpus", run_replay,
     TO_RUN_CASES},
    {"shrink", "[SOURCE...] CASE", "Make a failing case as small as it goes", run_shrink,
     TO_RUN_CASES},
    {"explain", "[SOURCE...] CASE", "Show why a case fails", run_explain, TO_RUN_CASES},
    {"repro", "[SOURCE...] CASE", "Print a program that fails until the bug is fixed", run_repro,
     TO_RUN_CASES},
    {"survey", "[SOURCE...]", "Find out which layouts each operand can take", run_survey,
     TO_RUN_CASES},
    {"accept", "[SOURCE...] CASE|DIR|GROUP...", "Add cases to the corpus, as known", run_accept,
     TO_RUN_CASES},
    {"report", "OUT_DIR...", "Turn runs into HTML, Markdown, JUnit or SARIF", run_report, NONE},
    {"corpus", "ACTION [SOURCE...] [DIR...]", "Keep up cases and inputs: merge, prune or coverage",
     run_corpus, NONE},
    {"harvest", "MODULE... -o DIR [-- COMMAND]", "Record a Python library's calls, as a SOURCE",
     run_harvest, NONE},
    {"init", "[DIR]", "Write an example target and its CMake lines", run_init, NONE},
};

static void print_usage(FILE *to) {
  fputs("layoutfuzz finds the memory layouts that break tensor kernels.\n\n", to);
  for (const command_info *c = COMMANDS; c < COMMANDS + COUNT_OF(COMMANDS); c++)
    fprintf(to, "  layoutfuzz %-8s%-30s%s\n", c->name, c->arguments, c->summary);
  fputs("  layoutfuzz COMMAND --help | --version\n\n"
        "A SOURCE is a .c, .cpp, .cu, .so or .py file, or a harvest; with none, the built-in\n"
        "targets.\n"
        "Exit status: 0 nothing new, 1 a new finding, 2 bad usage or input.\n",
        to);
}

static options given;

static void on_interrupt(int number) {
  (void)number;
  given.run.interrupted = 1;
}

static int run_command(const command_info *info, error *err) {
  if (info->purpose == NONE) return info->run(&given, NULL, err);
  __attribute__((cleanup(campaign_close))) campaign job;
  const bool opened = campaign_open(&job, &given.run, (campaign_purpose)info->purpose, err);
  if (info->purpose == TO_FUZZ) {
    /* A second signal ends the process at once. */
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
  }
  return opened ? info->run(&given, &job, err) : EXIT_BAD_INPUT;
}

static int dispatch(int argc, char **argv, error *err) {
  name_hint hint = {.typed = argv[1]};
  const command_info *info = COMMANDS, *end = COMMANDS + COUNT_OF(COMMANDS);
  for (; info < end && strcmp(argv[1], info->name) != 0; info++) hint_consider(&hint, info->name);
  if (info == end)
    return BAD_INPUT(err, "unknown command '%s'; %s", argv[1], hint_text(&hint).text);
  given.command = info->name;
  given.run = default_settings(argv[0], stderr);
  given.run.may_split = info->purpose == TO_FUZZ;
  if (!options_parse(&given, argc - 2, argv + 2, err)) return EXIT_BAD_INPUT;
  if (!given.help && info->run == run_accept && !add_cases_of_groups(&given, err))
    return EXIT_BAD_INPUT;
  if (!given.help) return run_command(info, err);
  printf("usage: layoutfuzz %s %s [OPTION...]\n\n%s.\n\n", info->name, info->arguments,
         info->summary);
  print_options(given.command);
  return EXIT_NOTHING_NEW;
}

int main(int argc, char **argv) {
  fill_standard_streams();
  if (argc < 2) {
    print_usage(stderr);
    return EXIT_BAD_INPUT;
  }
  signal(SIGXFSZ, SIG_IGN); /* a write past a size limit is then an error with a message */
  error err = {""};
  int status = EXIT_NOTHING_NEW;
  if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
    print_usage(stdout);
  else if (!strcmp(argv[1], "--version"))
    puts("layoutfuzz " LF_VERSION);
  else
    status = dispatch(argc, argv, &err);
  if (fflush(stdout) != 0 || ferror(stdout)) die("cannot write the result: %s", strerror(errno));
  if (status == EXIT_BAD_INPUT) fprintf(stderr, "layoutfuzz: %s\n", err.text);
  return status;
}
