#include "fuzz/case/files.h"

#include "oracle/model/numbers.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

path path_of(const char *format, ...) {
  path out;
  va_list args;
  va_start(args, format);
  const int length = vsnprintf(out.text, sizeof out.text, format, args);
  va_end(args);
  if (length >= (int)sizeof out.text) die("this path is too long: %.200s...", out.text);
  return out;
}

phrase safe_file_name(const char *name) {
  enum { LONGEST = 100 };
  phrase out = {""};
  for (int i = 0; name[i] && i < LONGEST; i++) {
    const bool safe = isalnum((unsigned char)name[i]) || (i > 0 && strchr("-.+", name[i]));
    out.text[i] = (char)(safe ? name[i] : '_');
  }
  if (strcmp(out.text, name) != 0) APPEND(out.text, "-%08x", (unsigned)hash_name(0, name));
  return out;
}

path shell_quoted(const char *word) {
  bool plain = *word;
  for (const char *c = word; *c; c++)
    plain &= isalnum((unsigned char)*c) || strchr("_-+=./,:@", *c);
  if (plain) return path_of("%s", word);
  path out = {"'"};
  for (; *word; word++) APPEND(out.text, *word == '\'' ? "'\\'%c" : "%c", *word);
  APPEND(out.text, "'");
  return out;
}

bool is_directory(const char *name) {
  struct stat status;
  return stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

bool make_directories(const char *name, error *err) {
  path folder = path_of("%s/", name);
  for (char *slash = strchr(folder.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(folder.text, 0777) != 0) {
      const int cause = errno == EEXIST ? ENOTDIR : errno;
      if (!is_directory(folder.text))
        return FAIL(err, "cannot create the folder %s: %s", folder.text, strerror(cause));
    }
    *slash = '/';
  }
  return true;
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(name);
  return 0;
}

void remove_tree(const char *name) { nftw(name, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

char *read_file(const char *name, size_t most_bytes, size_t *size, error *err) {
  FILE *file = fopen(name, "rbe");
  if (!file) {
    error_set(err, "cannot read %s: %s", name, strerror(errno));
    return NULL;
  }
  char *bytes = NULL;
  size_t used = 0;
  for (size_t room = 1 << 14; !bytes || (!feof(file) && !ferror(file) && used <= most_bytes);
       room *= 2) {
    bytes = must(realloc(bytes, room + 1));
    used += fread(bytes + used, 1, room - used, file);
  }
  const bool failed = ferror(file) || used > most_bytes;
  if (ferror(file))
    error_set(err, "cannot read %s: %s", name, strerror(errno));
  else if (failed)
    error_set(err, "%s is over the limit of %zu MiB", name, most_bytes >> 20);
  fclose(file);
  if (failed) {
    free(bytes);
    return NULL;
  }
  bytes[used] = '\0';
  *size = used;
  return bytes;
}

bool write_file(const char *name, const void *bytes, size_t size, error *err) {
  struct stat status;
  const bool special = lstat(name, &status) == 0 && !S_ISREG(status.st_mode);
  const char *slash = strrchr(name, '/');
  if (slash && slash > name &&
      !make_directories(path_of("%.*s", (int)(slash - name), name).text, err))
    return false;
  /* A link or a device, such as /dev/stdout, is written through and not replaced. */
  const path draft = special ? path_of("%s", name) : path_of("%s.%d.part", name, (int)getpid());
  FILE *file = fopen(draft.text, "wbe");
  if (!file) return FAIL(err, "cannot write %s: %s", name, strerror(errno));
  const bool written = fwrite(bytes, 1, size, file) == size;
  if (fclose(file) == 0 && written && (special || rename(draft.text, name) == 0)) return true;
  error_set(err, "cannot write %s: %s", name, strerror(errno));
  if (!special) unlink(draft.text);
  return false;
}

void list_add(string_list *list, const char *text) {
  list->items = must(realloc(list->items, (size_t)(list->count + 2) * sizeof(char *)));
  list->items[list->count++] = must(strdup(text));
  list->items[list->count] = NULL;
}

void list_free(string_list *list) {
  for (int i = 0; i < list->count; i++) free(list->items[i]);
  free(list->items);
  *list = (string_list){0};
}

bool list_json_files(const char *folder, string_list *found, error *err) {
  struct dirent **entries;
  const int count = scandir(folder, &entries, NULL, alphasort);
  if (count < 0) return FAIL(err, "cannot read the folder %s: %s", folder, strerror(errno));
  bool listed = true;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    const path entry = path_of("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
    if (listed && name[0] != '.' && is_directory(entry.text))
      listed = list_json_files(entry.text, found, err);
    else if (name[0] != '.' && text_ends_with(name, ".json"))
      list_add(found, entry.text);
    free(entries[i]);
  }
  free(entries);
  return listed;
}
