/* SARIF 2.1.0: a rule for each failing verdict, and a result for each finding. */
#include "fuzz/report/formats.h"
#include "fuzz/report/severity.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEMA                                                                                     \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static const char *const LEVELS[] = {
    [SEVERITY_LOW] = "note", [SEVERITY_MEDIUM] = "warning", [SEVERITY_HIGH] = "error"};

/* A rule's level is that of its findings on everyday layouts. */
static json_t *rules_json(void) {
  json_t *rules = json_array();
  for (verdict failure = VERDICT_WRONG_VALUE; failure < VERDICT_COUNT; failure++)
    json_array_append_new(
        rules,
        json_pack("{sss{ss}s{ss+}s{ss}s{ss}}", "id", VERDICT_NAMES[failure], "shortDescription",
                  "text", FAILURE_MEANINGS[failure], "fullDescription", "text",
                  FAILURE_MEANINGS[failure], ", on a memory layout that the target allows.", "help",
                  "text",
                  "Run the command that ends the message, to see the layout, the values and the "
                  "cause. `layoutfuzz accept CASE` marks a finding as known.",
                  "defaultConfiguration", "level",
                  LEVELS[failure == VERDICT_REFUSED ? SEVERITY_MEDIUM : SEVERITY_HIGH]));
  return rules;
}

/* What follows the folder in an absolute name, or NULL if the name is not within it. */
static const char *within(const char *folder, const char *name) {
  if (!folder || !name) return NULL;
  const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
  if (strncmp(name, folder, length) != 0 || name[length] != '/') return NULL;
  return name + length + strspn(name + length, "/");
}

static json_t *artifact_json(const char *file) {
  AUTO_FREE char *here = getcwd(NULL, 0), *resolved = *file == '/' ? realpath(file, NULL) : NULL;
  const char *relative = *file == '/' ? within(here, file) : file;
  if (!relative) relative = within(here, resolved); /* it may lead here through a link */
  while (relative && strncmp(relative, "./", 2) == 0) relative += 1 + strspn(relative + 1, "/");
  TEXT_BUFFER(uri);
  if (!relative) text_add(&uri, "file://");
  for (const unsigned char *c = (const unsigned char *)(relative ? relative : file); *c; c++)
    text_add(&uri, (*c < 0x80 && isalnum(*c)) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
  return json_pack("{ssss*}", "uri", text_of(&uri), "uriBaseId", relative ? "%SRCROOT%" : NULL);
}

/* GitHub's code scanning turns down a result that has no file and line. So for a target without a
 * file, such as an operator of PyTorch, `other_file` stands in. It may be "". */
static json_t *locations_json(const json_t *entry, const char *other_file) {
  json_t *location = json_pack("{s[{ssss}]}", "logicalLocations", "name", text_at(entry, "name"),
                               "kind", "function");
  const bool has_file = *text_at(entry, "file");
  const json_int_t line = has_file ? max64(integer_at(entry, "line"), 1) : 1;
  if (has_file || *other_file)
    json_object_set_new(location, "physicalLocation",
                        json_pack("{sos{sI}}", "artifactLocation",
                                  artifact_json(has_file ? text_at(entry, "file") : other_file),
                                  "region", "startLine", line));
  return json_pack("[o]", location);
}

static void put_part(text_buffer *to, const char *label, const char *text) {
  if (*text) put_escaped(to, AS_SARIF, "%s: %s\n", label, text);
}

static json_t *message_json(const json_t *found) {
  const json_t *explanation = json_object_get(found, "explanation");
  const json_t *likeliest = json_array_get(json_object_get(explanation, "diagnoses"), 0);
  TEXT_BUFFER(text);
  put_escaped(&text, AS_SARIF, "%s, variant %s: %s with %s.\n%s\n", text_at(found, "target"),
              text_at(found, "variant"), text_at(found, "verdict"), text_at(found, "cause"),
              text_at(found, "detail"));
  put_part(&text, "Diagnosis", text_at(likeliest, "text"));
  for (const circumstance *part = CIRCUMSTANCES; part->key; part++)
    put_part(&text, part->title, text_at(explanation, part->key));
  put_part(&text, "Usual fix", text_at(explanation, "fix"));
  put_part(&text, "Severity", text_at(found, "severity"));
  return json_pack("{ss}", "text",
                   put_escaped(&text, AS_SARIF, "Next: %s", text_at(found, "next")));
}

static json_t *result_json(const json_t *report, const json_t *found) {
  const verdict failure = verdict_of(found);
  const bool known = flag_at(found, "known");
  json_t *suppressions = !known ? json_array()
                                : json_pack("[{ssssss}]", "kind", "external", "status", "accepted",
                                            "justification", "The corpus expects it.");
  const char *id = text_at(found, "id"), *stored = text_at(found, "case");
  /* Of the fingerprints, GitHub reads only primaryLocationLineHash. */
  return json_pack(
      "{sssisssssososos{ssss+}s{sssssssOsO}}", "ruleId", VERDICT_NAMES[failure], "ruleIndex",
      (int)failure - VERDICT_WRONG_VALUE, "level", known ? "note" : LEVELS[severity_of(found)],
      "baselineState", known ? "unchanged" : "new", "message", message_json(found), "locations",
      locations_json(target_of(report, found), *stored ? stored : "report.json"), "suppressions",
      suppressions, "partialFingerprints", "layoutfuzzFinding/v1", id, "primaryLocationLineHash",
      id, ":1", "properties", "severity", text_at(found, "severity"), "variant",
      text_at(found, "variant"), "case", text_at(found, "case"), "operands",
      json_object_get(found, "operands"), "traits", json_object_get(found, "traits"));
}

static void notify(json_t *notifications, const json_t *entry, const char *level,
                   const char *text) {
  TEXT_BUFFER(message);
  put_escaped(&message, AS_SARIF, "%s: %s", text_at(entry, "name"), text);
  json_array_append_new(notifications,
                        json_pack("{sss{ss}so}", "level", level, "message", "text", message.chars,
                                  "locations", locations_json(entry, "")));
}

static json_t *invocation_json(const json_t *report) {
  json_t *notifications = json_array();
  EACH_AT(entry, report, "targets") {
    EACH_AT(warning, entry, "warnings") {
      notify(notifications, entry, warning_index == 0 && no_case_ran(entry) ? "error" : "warning",
             json_string_value(warning));
    }
    EACH_AT(reason, entry, "reasons") notify(notifications, entry, "note", text_at(reason, "line"));
  }
  return json_pack("{sbso}", "executionSuccessful",
                   !count_idle_targets(report) && !flag_at(report, "interrupted"),
                   "toolExecutionNotifications", notifications);
}

static void write_log(text_buffer *to, const json_t *report, bool with_known) {
  json_t *results = json_array();
  EACH_AT(found, report, "findings") {
    if (with_known || !flag_at(found, "known"))
      json_array_append_new(results, result_json(report, found));
  }
  json_auto_t *log =
      json_pack("{sssss[{s{s{ssssso}}s[o]so}]}", "$schema", SCHEMA, "version", "2.1.0", "runs",
                "tool", "driver", "name", "layoutfuzz", "version", LF_VERSION, "rules",
                rules_json(), "invocations", invocation_json(report), "results", results);
  AUTO_FREE char *text = must(json_dumps(log, JSON_INDENT(2)));
  text_add(to, "%s\n", text);
}

void write_sarif(text_buffer *to, const json_t *report) { write_log(to, report, true); }
void write_new_as_sarif(text_buffer *to, const json_t *report) { write_log(to, report, false); }
