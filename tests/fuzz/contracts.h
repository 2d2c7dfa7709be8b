/* Signatures with every form of clause. Each has a test of the same contract, written by hand, so
 * that the parser and the validity check are not their own witnesses. */
#ifndef TESTS_FUZZ_CONTRACTS_H
#define TESTS_FUZZ_CONTRACTS_H

#include "oracle/model/case.h"

typedef struct {
  const char *signature;
  bool (*holds)(const signature *sig, const test_case *c);
  traits wanted; /* each of these must be drawn on the first tensor */
} contract_example;

extern const contract_example CONTRACTS[];
extern const int CONTRACT_COUNT;

/* Single clauses, to be combined at random after one of DECLARATIONS. */
extern const contract_example CLAUSES[];
extern const int CLAUSE_COUNT;
extern const char *const DECLARATIONS[3];

#endif
