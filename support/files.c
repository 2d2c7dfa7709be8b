#include "support/files.h"

#include "support/numbers.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

const char *add_shell_word(text_buffer *text, const char *word) {
  bool plain = *word;
  for (const char *c = word; *c; c++)
    plain &= isalnum((unsigned char)*c) || strchr("_-+=./,:@", *c);
  if (plain) return text_add(text, "%s", word);
  text_add(text, "'");
  for (; *word; word++) text_add(text, *word == '\'' ? "'\\'%c" : "%c", *word);
  return text_add(text, "'");
}

path shell_quoted(const char *word) {
  TEXT_BUFFER(text);
  return path_of("%s", add_shell_word(&text, word));
}

uint64_t content_hash(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

uint64_t unique_number(void) {
  uint64_t number;
  if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number) return number;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return hash_add(hash_add((uint64_t)getpid(), (uint64_t)now.tv_sec), (uint64_t)now.tv_nsec);
}

path draft_name(const char *name) {
  const char *slash = strrchr(name, '/');
  return path_of("%.*s.%016" PRIx64 ".part", slash ? (int)(slash + 1 - name) : 0, name,
                 unique_number());
}

bool is_directory(const char *name) {
  struct stat status;
  return stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

bool lies_in(const char *name, const char *folder) {
  AUTO_FREE char *file = realpath(name, NULL), *top = realpath(folder, NULL);
  return file && top && !strncmp(file, top, strlen(top)) && file[strlen(top)] == '/';
}

bool make_directories(const char *name, error *err) {
  if (is_directory(name)) return true;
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

/* A pipe has no size to ask for, so the limit is checked while reading too. */
static bool read_within(FILE *file, size_t most_bytes, char **bytes, size_t *used) {
  struct stat status;
  if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > most_bytes) return false;
  for (size_t room = 1 << 14; *used <= most_bytes; room *= 2) {
    *bytes = must(realloc(*bytes, room + 1));
    *used += fread(*bytes + *used, 1, room - *used, file);
    (*bytes)[*used] = '\0';
    if (*used < room) break;
  }
  return *used <= most_bytes;
}

char *read_file(const char *name, size_t most_bytes, size_t *size, error *err) {
  FILE *file = fopen(name, "rbe");
  char *bytes = NULL;
  *size = 0;
  const bool fits = file && read_within(file, most_bytes, &bytes, size);
  const bool is_read =
      !file || ferror(file)
          ? FAIL(err, "cannot read %s: %s", name, strerror(errno))
          : fits || FAIL(err, "%s is over the limit of %zu MiB", name, most_bytes >> 20);
  if (file) fclose(file);
  if (is_read) return bytes;
  free(bytes);
  return NULL;
}

static bool write_all(int file, const char *bytes, size_t size) {
  while (size > 0) {
    const ssize_t written = write(file, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes += written;
    size -= (size_t)written;
  }
  return true;
}

static bool write_in_place(const char *name, const void *bytes, size_t size) {
  const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool written = write_all(file, bytes, size);
  return close(file) == 0 && written;
}

/* Names the file once it is whole, so that not even a draft is left half written. Some file systems
 * cannot do that. */
static bool write_then_name(const char *folder, const char *name, const void *bytes, size_t size) {
  const int file = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool named =
      write_all(file, bytes, size) && linkat(AT_FDCWD, path_of("/proc/self/fd/%d", file).text,
                                             AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  return close(file) == 0 && named;
}

bool write_file(const char *name, const void *bytes, size_t size, error *err) {
  const char *slash = strrchr(name, '/');
  const path folder = slash ? path_of("%.*s", (int)max64(slash - name, 1), name) : (path){"."};
  if (!make_directories(folder.text, err)) return false;
  struct stat status;
  const bool exists = lstat(name, &status) == 0;
  /* A link or a device, such as /dev/stdout, is written through and not replaced. */
  if (exists && !S_ISREG(status.st_mode))
    return write_in_place(name, bytes, size) ||
           FAIL(err, "cannot write %s: %s", name, strerror(errno));
  if (!exists && write_then_name(folder.text, name, bytes, size)) return true;
  const path draft = draft_name(name);
  if ((write_then_name(folder.text, draft.text, bytes, size) ||
       write_in_place(draft.text, bytes, size)) &&
      rename(draft.text, name) == 0)
    return true;
  error_set(err, "cannot write %s: %s", name, strerror(errno));
  unlink(draft.text);
  return false;
}

static bool add_entries(const char *folder, string_list *found) {
  struct dirent **entries;
  const int count = scandir(folder, &entries, NULL, alphasort);
  if (count < 0) return false;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (name[0] != '.')
      list_addf(found, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
    free(entries[i]);
  }
  free(entries);
  return true;
}

string_list list_folder(const char *folder) {
  string_list found = {0};
  add_entries(folder, &found);
  return found;
}

typedef struct ancestor {
  struct stat status;
  const struct ancestor *above;
} ancestor;

static bool list_below(const char *folder, const ancestor *above, string_list *found, error *err) {
  ancestor self = {.above = above};
  AUTO_LIST entries = {0};
  if (stat(folder, &self.status) != 0 || !add_entries(folder, &entries))
    return FAIL(err, "cannot read the folder %s: %s", folder, strerror(errno));
  for (; above; above = above->above) /* a link may lead back up */
    if (above->status.st_dev == self.status.st_dev && above->status.st_ino == self.status.st_ino)
      return true;
  bool listed = true;
  for (int i = 0; listed && i < entries.count; i++) {
    if (is_directory(entries.items[i]))
      listed = list_below(entries.items[i], &self, found, err);
    else if (text_ends_with(entries.items[i], ".json"))
      list_add(found, entries.items[i]);
  }
  return listed;
}

bool list_json_files(const char *folder, string_list *found, error *err) {
  return list_below(folder, NULL, found, err);
}
