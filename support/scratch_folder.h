/* A hidden folder to work in. If its process is killed, the next to make one there removes it. */
#ifndef SUPPORT_SCRATCH_FOLDER_H
#define SUPPORT_SCRATCH_FOLDER_H

#include "support/files.h"

typedef struct {
  path folder; /* "" if there is none */
  int lock;    /* held while it is in use */
} scratch_folder;

/* `parent` is NULL for the system's temporary folder. */
bool scratch_open(scratch_folder *s, const char *parent, error *err);

void scratch_close(scratch_folder *s);

#endif
