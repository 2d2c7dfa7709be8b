/* Findings that have one cause share a group, and are shown as one entry. */
#ifndef FUZZ_REPORT_GROUPS_H
#define FUZZ_REPORT_GROUPS_H

#include "fuzz/report/report.h"

/* A finding without a group becomes one by itself. In a harvest, whose calls change with its tests,
 * a finding is known if another of its group is. */
void complete_groups(json_t *run);

/* A new list, with one entry for the new findings of each group and one for the known. An entry is
 * a copy of the most severe finding, and of those the one with the shortest reproducer. It has the
 * others' targets under "same_cause". It stands where the first of them did. */
json_t *one_for_each_group(const json_t *all);

json_int_t count_new_groups(const json_t *run);

/* The new list of the case files of all witnesses in a group. Empty if there is no such group. */
json_t *cases_of_group(const json_t *run, const char *group);

#endif
