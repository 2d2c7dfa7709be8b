/* SARIF 2.1.0: a rule for each failing verdict, and a result for each finding. */
#include "fuzz/report/escape.h"
#include "fuzz/report/reasons.h"
#include "fuzz/report/report.h"
#include "fuzz/report/severity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEMA                                                                                     \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* A JSON string that is written as a stream. */
typedef struct {
  FILE *to;
  char *text;
  size_t size;
} draft;

static void draft_open(draft *d) { d->to = must(open_memstream(&d->text, &d->size)); }

static json_t *draft_close(draft *d) {
  fclose(d->to);
  json_t *string = text_to_json(must(d->text));
  free(d->text);
  return string;
}

static const char *const LEVELS[] = {
    [SEVERITY_LOW] = "note", [SEVERITY_MEDIUM] = "warning", [SEVERITY_HIGH] = "error"};

/* A rule's level is that of its findings on everyday layouts. */
static const char *rule_level(verdict v) {
  return LEVELS[v == VERDICT_REFUSED ? SEVERITY_MEDIUM : SEVERITY_HIGH];
}

static json_t *rules_json(void) {
  json_t *rules = json_array();
  for (verdict v = VERDICT_WRONG_VALUE; v < VERDICT_COUNT; v++)
    json_array_append_new(
        rules,
        json_pack("{sss{ss}s{ss+}s{ss}s{ss}}", "id", VERDICT_NAMES[v], "shortDescription", "text",
                  failure_meaning(v), "fullDescription", "text", failure_meaning(v),
                  ", on a memory layout that the target allows.", "help", "text",
                  "Run the command that ends the message, to see the layout, the values and the "
                  "cause. `layoutfuzz accept CASE` marks a finding as known.",
                  "defaultConfiguration", "level", rule_level(v)));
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
  char *here = getcwd(NULL, 0), *resolved = *file == '/' ? realpath(file, NULL) : NULL;
  const char *relative = *file == '/' ? within(here, file) : file;
  if (!relative) relative = within(here, resolved); /* it may lead here through a link */
  while (relative && strncmp(relative, "./", 2) == 0) relative += 1 + strspn(relative + 1, "/");
  draft uri;
  draft_open(&uri);
  if (!relative) fputs("file://", uri.to);
  put_uri_path(uri.to, relative ? relative : file);
  json_t *artifact =
      json_pack("{soss*}", "uri", draft_close(&uri), "uriBaseId", relative ? "%SRCROOT%" : NULL);
  free(here);
  free(resolved);
  return artifact;
}

static json_t *locations_json(const json_t *entry) {
  json_t *location = json_pack("{s[{ssss}]}", "logicalLocations", "name", text_at(entry, "name"),
                               "kind", "function");
  const json_int_t line = integer_at(entry, "line");
  if (*text_at(entry, "file"))
    json_object_set_new(location, "physicalLocation",
                        json_pack("{soso*}", "artifactLocation",
                                  artifact_json(text_at(entry, "file")), "region",
                                  line > 0 ? json_pack("{sI}", "startLine", line) : NULL));
  return json_pack("[o]", location);
}

static void put_part(FILE *to, const char *label, const char *text) {
  if (*text) put_sarif_text(to, "%s: %s\n", label, text);
}

static json_t *message_json(const json_t *json) {
  const json_t *explanation = json_object_get(json, "explanation");
  const json_t *likeliest = json_array_get(json_object_get(explanation, "diagnoses"), 0);
  draft text;
  draft_open(&text);
  put_sarif_text(text.to, "%s, variant %s: %s with %s.\n%s\n", text_at(json, "target"),
                 text_at(json, "variant"), text_at(json, "verdict"), text_at(json, "cause"),
                 finding_detail(json));
  put_part(text.to, "Diagnosis", text_at(likeliest, "text"));
  put_part(text.to, "Compared with", text_at(explanation, "compared_with"));
  put_part(text.to, "Needs values", text_at(explanation, "needs_values"));
  put_part(text.to, "Tolerance", text_at(explanation, "tolerance"));
  put_part(text.to, "Usual fix", text_at(explanation, "fix"));
  put_sarif_text(text.to, "Severity: %s\nNext: %s", text_at(json, "severity"),
                 text_at(json, "next"));
  return json_pack("{so}", "text", draft_close(&text));
}

static json_t *result_json(const json_t *report, const json_t *json) {
  const verdict v = verdict_named(text_at(json, "verdict"));
  const bool known = flag_at(json, "known");
  json_t *suppressions = json_array();
  if (known)
    json_array_append_new(suppressions,
                          json_pack("{ssssss}", "kind", "external", "status", "accepted",
                                    "justification", "The corpus expects it."));
  return json_pack(
      "{sssisssssososos{ss}s{sssssssOsO}}", "ruleId", VERDICT_NAMES[v], "ruleIndex",
      (int)v - VERDICT_WRONG_VALUE, "level", known ? "note" : LEVELS[severity_of(json)],
      "baselineState", known ? "unchanged" : "new", "message", message_json(json), "locations",
      locations_json(target_named(report, text_at(json, "target"))), "suppressions", suppressions,
      "partialFingerprints", "layoutfuzzFinding/v1", text_at(json, "id"), "properties", "severity",
      text_at(json, "severity"), "variant", text_at(json, "variant"), "case", text_at(json, "case"),
      "operands", json_object_get(json, "operands"), "traits", json_object_get(json, "traits"));
}

static json_t *notification_json(const json_t *entry, const char *level, json_t *text) {
  return json_pack("{sss{so}so}", "level", level, "message", "text", text, "locations",
                   locations_json(entry));
}

static void add_notifications(json_t *notifications, const json_t *entry) {
  json_t *remarks = target_remarks(entry), *remark;
  draft text;
  size_t i;
  json_array_foreach(remarks, i, remark) {
    const char *level = i == 0 && no_case_ran(entry) ? "error" : "warning";
    draft_open(&text);
    put_sarif_text(text.to, "%s: %s", text_at(entry, "name"), json_string_value(remark));
    json_array_append_new(notifications, notification_json(entry, level, draft_close(&text)));
  }
  json_decref(remarks);
  const reason_list reasons = target_reasons(entry);
  for (const reason *r = reasons.items; r < reasons.items + reasons.count; r++) {
    draft_open(&text);
    put_sarif_text(text.to, "%s: %lld %s: %s", text_at(entry, "name"), r->cases, r->kind, r->text);
    json_array_append_new(notifications, notification_json(entry, "note", draft_close(&text)));
  }
  free(reasons.items);
}

static json_t *invocation_json(const json_t *report) {
  json_t *notifications = json_array();
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(report, "targets"), i, entry)
      add_notifications(notifications, entry);
  return json_pack("{sbso}", "executionSuccessful",
                   !count_idle_targets(report) && !flag_at(report, "interrupted"),
                   "toolExecutionNotifications", notifications);
}

void write_sarif(FILE *to, const json_t *report) {
  json_t *results = json_array();
  const json_t *json;
  size_t i;
  json_array_foreach(json_object_get(report, "findings"), i, json)
      json_array_append_new(results, result_json(report, json));
  json_t *log =
      must(json_pack("{sssss[{s{s{ssssso}}s[o]so}]}", "$schema", SCHEMA, "version", "2.1.0", "runs",
                     "tool", "driver", "name", "layoutfuzz", "version", LF_VERSION, "rules",
                     rules_json(), "invocations", invocation_json(report), "results", results));
  json_dumpf(log, to, JSON_INDENT(2));
  fputc('\n', to);
  json_decref(log);
}
