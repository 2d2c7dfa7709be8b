/* The parsed command line, and the commands that take it. */
#ifndef FUZZ_CLI_COMMANDS_H
#define FUZZ_CLI_COMMANDS_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/report/report.h"

typedef struct {
  settings run;
  const char *command;
  bool json, help, strict, dry_run, plain, sarif_new_only;
  const char *lang, *output, *html, *junit, *sarif, *markdown; /* NULL if not given */
  string_list groups;                                          /* to accept */
  /* Of `harvest`. */
  string_list recorded_command;
  bool doctests, with_private, append;
  int64_t most_megabytes; /* 0 if not given */
} options;

/* `argv` starts after the command's name. */
bool options_parse(options *o, int argc, char **argv, error *err);

void print_options(const char *command);

/* As FAIL(), for a function that returns an exit status. */
#define BAD_INPUT(err, ...) (error_set(err, __VA_ARGS__), EXIT_BAD_INPUT)

/* Each command is in the file of its name. It returns the exit status, and sets `err` if that is
 * EXIT_BAD_INPUT. `job` is open, or NULL for a command that runs no target. */
typedef int command_function(const options *o, campaign *job, error *err);

command_function run_list, run_fuzz, run_replay, run_shrink, run_explain, run_repro, run_survey,
    run_accept, run_report, run_corpus, run_init, run_harvest;

/* For `accept`, before its campaign opens: puts the case files of each group among the paths. */
bool add_cases_of_groups(options *o, error *err);

/* For `corpus`: its action `coverage`. The paths are those after the action. */
bool corpus_coverage(const options *o, campaign *job, error *err);

#endif
