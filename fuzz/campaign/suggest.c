#include "fuzz/campaign/suggest.h"

#include "fuzz/source/clang.h"
#include "fuzz/source/cuda.h"

#include <string.h>

/* Adds a space, `prefix` as it is, and the word quoted. */
static void add_word(text_buffer *line, const char *prefix, const char *word) {
  text_add(line, " %s", prefix);
  add_shell_word(line, word);
}

static void add_words(text_buffer *line, const char *prefix, const string_list *words) {
  for (int i = 0; i < words->count; i++) add_word(line, prefix, words->items[i]);
}

char *next_command(const campaign *job, const char *name, const char *const *arguments) {
  const settings *o = job->settings;
  TEXT_BUFFER(line);
  add_shell_word(&line, o->program_name);
  add_word(&line, "", name);
  add_words(&line, "", &o->source.names);
  for (const char *const *word = arguments; *word; word++) add_word(&line, "", *word);
  if (!strcmp(name, "accept") && o->corpus) add_word(&line, "--corpus ", o->corpus);
  if (o->no_sanitizers) text_add(&line, " --no-sanitizers");
  if (o->source.emulate_gpu) text_add(&line, " --emulate-gpu");
  if (job->program.on_gpu) text_add(&line, " --device cuda");
  /* An engine's raw input does not name its target. */
  const bool is_of_one_case =
      !strcmp(name, "explain") || !strcmp(name, "shrink") || !strcmp(name, "repro");
  if (is_of_one_case && arguments[0] && !strstr(arguments[0], ".json"))
    add_words(&line, "-t ", &o->globs);
  if (o->timeout != DEFAULT_TIMEOUT) text_add(&line, " --timeout %g", o->timeout);
  add_words(&line, "--refusal ", &o->refusals);
  if (o->source.compiler_flags.count) text_add(&line, " --");
  add_words(&line, "", &o->source.compiler_flags);
  return text_take(&line);
}

json_t *next_command_json(const campaign *job, const char *name, const char *const *arguments) {
  AUTO_FREE char *line = next_command(job, name, arguments);
  return text_to_json(line);
}

char *build_command(const campaign *job, const char *file_name, verdict failure, bool with_cmocka) {
  const settings *o = job->settings;
  /* Built as when the failure was found, since only a sanitizer sees some strays and crashes. */
  const bool with_clang = job->program.build != BUILD_PLAIN && !job->program.built_in;
  const bool may_need_asan =
      !o->no_sanitizers && failure >= VERDICT_CRASH && failure <= VERDICT_STRAY_WRITE;
  const build_kind build = with_clang ? job->program.build : BUILD_PLAIN;
  TEXT_BUFFER(flags);
  text_add(&flags, " -g -O1");
  if (with_clang || may_need_asan)
    text_add(&flags, " -fsanitize=address,undefined -fno-sanitize-recover=all");
  if (with_clang)
    text_add(&flags, " -fno-sanitize=vptr,function,pointer-overflow -fno-finite-loops");
  add_word(&flags, "-I", installed_path("include").text);
  TEXT_BUFFER(line);
  TEXT_BUFFER(inputs);
  bool any_cpp = false;
  for (int i = 0; i < o->source.names.count; i++) {
    const char *source = o->source.names.items[i];
    any_cpp |= is_cpp_name(source);
    if (is_cuda_name(source)) {
      add_shell_word(&line, cuda_compiler().text);
      text_add(&line, " %s -std=gnu++17 -fPIC%s", compiler_for(build, true), text_of(&flags));
      add_words(&line, "", &o->source.compiler_flags);
      add_word(&line, "", source);
      text_add(&line, " -c -o repro-%d.o && ", i);
      text_add(&inputs, " repro-%d.o", i);
      continue;
    }
    if (!is_code_name(source)) text_add(&inputs, " -Wl,--no-as-needed");
    add_word(&inputs, !is_code_name(source) && !strchr(source, '/') ? "./" : "", source);
  }
  text_add(&line, "%s%s", compiler_for(build, false), text_of(&flags));
  add_word(&line, "", file_name);
  text_add(&line, "%s", text_of(&inputs));
  AUTO_LIST for_cuda = {0};
  if (job->program.has_cuda) {
    list_add(&for_cuda, cuda_include_flag().text);
    add_cuda_link_flags(&for_cuda);
  }
  add_words(&line, "", &for_cuda);
  if (job->program.built_in)
    add_word(&line, "-Wl,--no-as-needed ", installed_path("lib/layoutfuzz/builtin-plain.so").text);
  add_words(&line, "", &o->source.compiler_flags);
  if (with_clang) add_word(&line, "", find_clang()->builtins.text);
  text_add(&line, "%s%s -lm -o repro && ./repro", any_cpp ? " -lstdc++" : "",
           with_cmocka ? " -lcmocka" : "");
  return text_take(&line);
}
