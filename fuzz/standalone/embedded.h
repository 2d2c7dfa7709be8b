/* What cmake/package/EmbedCases.cmake puts into a standalone binary. Either may be absent. */
#ifndef FUZZ_STANDALONE_EMBEDDED_H
#define FUZZ_STANDALONE_EMBEDDED_H

#pragma GCC visibility push(default)

/* The target to fuzz. */
extern const char lf_embedded_target[] __attribute__((weak));

/* Each case file's name and then its text, as strings end to end. An empty name ends them. */
extern const char lf_embedded_cases[] __attribute__((weak));

#pragma GCC visibility pop

#endif
