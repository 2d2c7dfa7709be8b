/* The command `init`: writes an example target and its CMake lines. */
#include "fuzz/cli/commands.h"

#include <unistd.h>

int run_init(const options *o, campaign *job, error *err) {
  (void)job;
  static const char *const names[] = {"my_kernel.c", "layoutfuzz.cmake"};
  if (o->run.paths.count > 1) return BAD_INPUT(err, "init takes one folder at most");
  path files[2];
  for (int i = 0; i < 2; i++) {
    files[i] = o->run.paths.count ? path_of("%s/%s", o->run.paths.items[0], names[i])
                                  : path_of("%s", names[i]);
    if (access(files[i].text, F_OK) == 0)
      return BAD_INPUT(err, "%s exists, and init replaces nothing; name another folder",
                       files[i].text);
  }
  for (int i = 0; i < 2; i++) {
    const path from = installed_path(path_of("share/layoutfuzz/templates/%s", names[i]).text);
    size_t size;
    AUTO_FREE char *text = read_file(from.text, 1 << 20, &size, err);
    if (!text || !write_file(files[i].text, text, size, err)) return EXIT_BAD_INPUT;
  }
  if (o->json)
    print_json(json_pack("{sis[oo]}", "layoutfuzz", 1, "files", text_to_json(files[0].text),
                         text_to_json(files[1].text)));
  else
    printf("Wrote %s, an example target, and %s, which a CMakeLists.txt can include().\nNext: %s "
           "fuzz %s --time 3\n",
           files[0].text, files[1].text, shell_quoted(o->run.program_name).text,
           shell_quoted(files[0].text).text);
  return EXIT_NOTHING_NEW;
}
