#include "fuzz/worker/capture.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TEXT = 1 << 16 };

/* The file's offset is the length of the text. */
static int file = -1, real_stderr = -1;
static atomic_bool capturing;
static char text[MOST_TEXT + 1];

void capture_open(void) {
  if (file >= 0) close(file);
  if (real_stderr >= 0) close(real_stderr);
  real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  file = memfd_create("layoutfuzz-stderr", MFD_CLOEXEC);
  if (file < 0) die("cannot make a file in memory: %s", strerror(errno));
}

void capture_begin(void) {
  dup2(file, STDERR_FILENO);
  capturing = true;
}

const char *capture_text(void) {
  const off_t end = capturing ? lseek(file, 0, SEEK_CUR) : 0;
  const off_t start = end > MOST_TEXT ? end - MOST_TEXT : 0;
  const ssize_t got = end > 0 ? pread(file, text, (size_t)(end - start), start) : 0;
  for (ssize_t i = 0; i < got; i++)
    if (!text[i]) text[i] = ' ';
  text[got > 0 ? got : 0] = '\0';
  return text;
}

void capture_pass_on(void) {
  const off_t end = lseek(file, 0, SEEK_CUR);
  if (end <= 0) return;
  char block[1024];
  for (off_t at = 0; at < end; at += (off_t)sizeof block) {
    const size_t left = (size_t)(end - at);
    const ssize_t got = pread(file, block, left < sizeof block ? left : sizeof block, at);
    if (got <= 0 || write(real_stderr, block, (size_t)got) < 0) break;
  }
  lseek(file, 0, SEEK_SET);
}

void capture_end(bool pass_on) {
  if (!atomic_exchange(&capturing, false)) return;
  dup2(real_stderr, STDERR_FILENO);
  if (pass_on)
    capture_pass_on();
  else
    lseek(file, 0, SEEK_SET);
}
