/* Finds the files that were installed with this program. */
#ifndef FUZZ_SOURCE_INSTALLATION_H
#define FUZZ_SOURCE_INSTALLATION_H

#include "support/files.h"

/* A file of the installation or the build tree, such as "share/layoutfuzz/corpus". */
path installed_path(const char *relative);

#endif
