#include "support/scratch_folder.h"

#include "support/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_NAME ".lock"

/* The hidden lock goes last, so that the next run finishes the removal if this one is killed. */
static void remove_locked(const char *folder, int lock) {
  AUTO_LIST entries = list_folder(folder);
  for (int i = 0; i < entries.count; i++) remove_tree(entries.items[i]);
  if (lock >= 0) close(lock);
  remove_tree(folder);
}

static void remove_abandoned(const char *parent, const char *prefix) {
  DIR *folder = opendir(parent);
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (entry->d_type == DT_LNK || strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
    const path name = path_of("%s/%s", parent, entry->d_name);
    const int lock = open(path_of("%s/" LOCK_NAME, name.text).text, O_RDWR | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
      remove_locked(name.text, lock);
    else if (lock >= 0)
      close(lock);
  }
  closedir(folder);
}

bool scratch_open(scratch_folder *s, const char *parent, error *err) {
  const char *temporary = getenv("TMPDIR");
  if (!parent) parent = temporary && *temporary ? temporary : "/tmp";
  /* Each machine clears up its own, since a network file system may not show the others' locks. */
  phrase host = {""};
  gethostname(host.text, sizeof host.text - 1);
  const path prefix = path_of(".layoutfuzz-%08x-", (unsigned)hash_name(geteuid(), host.text));
  remove_abandoned(parent, prefix.text);
  /* A program would take a leading dash for an option. */
  path folder = path_of("%s%s/%sXXXXXX", *parent == '-' ? "./" : "", parent, prefix.text);
  if (!mkdtemp(folder.text))
    return FAIL(err, "cannot create a folder in %s: %s", parent, strerror(errno));
  /* The lock gets its name once it is held, or another run could take the folder for abandoned. */
  const path draft = path_of("%s/.unheld", folder.text);
  *s = (scratch_folder){folder, open(draft.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
  if (s->lock >= 0 && flock(s->lock, LOCK_EX) == 0)
    rename(draft.text, path_of("%s/" LOCK_NAME, folder.text).text);
  return true;
}

void scratch_close(scratch_folder *s) {
  if (s->folder.text[0]) remove_locked(s->folder.text, s->lock);
  s->folder.text[0] = '\0';
}
