#include "fuzz/source/cache.h"

#include "support/numbers.h"
#include "support/process.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Others can write to the temporary folder, and what lies in the cache is run. */
static bool make_private(const char *folder) {
  struct stat found;
  mkdir(folder, 0700);
  return lstat(folder, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
         !(found.st_mode & (S_IWGRP | S_IWOTH));
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

bool find_cache(path *cache, error *err) {
  const char *own = variable("LAYOUTFUZZ_CACHE"), *base = variable("XDG_CACHE_HOME");
  const char *home = variable("HOME"), *temporary = variable("TMPDIR");
  if (own) {
    *cache = path_of("%s", own);
    return make_directories(own, err);
  }
  if (base || home) {
    *cache = base ? path_of("%s/layoutfuzz", base) : path_of("%s/.cache/layoutfuzz", home);
    if (make_directories(cache->text, err) && access(cache->text, W_OK) == 0) return true;
  }
  *cache = path_of("%s/layoutfuzz-cache-%u", temporary ? temporary : P_tmpdir, geteuid());
  if (make_private(cache->text)) return true;
  *cache = path_of("layoutfuzz-out/cache");
  return make_directories(cache->text, err) || FAIL_AT(err, "set LAYOUTFUZZ_CACHE to a folder");
}

static uint64_t hash_version(const char *compiler) {
  static path latest;
  static uint64_t hash;
  if (strcmp(latest.text, compiler) == 0) return hash;
  latest = path_of("%s", compiler);
  AUTO_LIST argv = {0};
  list_split(&argv, compiler, " ");
  list_add(&argv, "--version");
  size_t size;
  AUTO_FREE char *version = process_output(argv.items, -1, &size, &(error){""});
  return hash = version ? content_hash(version, size) : 0;
}

uint64_t hash_command(const char *compiler, const string_list *argv) {
  AUTO_FREE char *folder = getcwd(NULL, 0);
  uint64_t hash = hash_name(hash_version(compiler), folder ? folder : "");
  for (int i = 0; i < argv->count; i++) hash = hash_name(hash_add(hash, 0), argv->items[i]);
  return hash;
}

bool produce(string_list *argv, const path *result, int errors, error *err) {
  const path draft = draft_name(result->text);
  list_add(argv, "-o");
  list_add(argv, draft.text);
  size_t size;
  AUTO_FREE char *output = process_output(argv->items, errors, &size, err);
  const bool made = output && rename(draft.text, result->text) == 0;
  if (!made) unlink(draft.text);
  return made;
}
