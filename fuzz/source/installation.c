#include "fuzz/source/installation.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* This code runs in PREFIX/bin/layoutfuzz, or in a library in PREFIX/lib/layoutfuzz/. */
path installed_path(const char *relative) {
  static const char in_own_file;
  Dl_info own;
  const bool in_library = dladdr(&in_own_file, &own) && text_ends_with(own.dli_fname, ".so");
  path self = in_library ? path_of("%s", own.dli_fname) : (path){""};
  if (!in_library && readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
    die("cannot find this program's folder: %s", strerror(errno));
  for (int up = 0; up < 2 + in_library && strrchr(self.text, '/'); up++)
    *strrchr(self.text, '/') = '\0';
  return path_of("%s/%s", self.text, relative);
}
