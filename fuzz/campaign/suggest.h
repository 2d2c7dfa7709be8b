/* The commands that we suggest, as a shell takes them. They may have any length. */
#ifndef FUZZ_CAMPAIGN_SUGGEST_H
#define FUZZ_CAMPAIGN_SUGGEST_H

#include "fuzz/campaign/campaign.h"

/* For `arguments`, which end at a NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* "layoutfuzz NAME SOURCE... ARGUMENTS -- FLAGS", with this command's options. The caller frees it.
 */
char *next_command(const campaign *job, const char *name, const char *const *arguments);

/* The same as a JSON string. */
json_t *next_command_json(const campaign *job, const char *name, const char *const *arguments);

/* The command that builds the C reproducer `file_name` with the user's code, and runs it. The
 * caller frees it. */
char *build_command(const campaign *job, const char *file_name, verdict failure, bool with_cmocka);

#endif
