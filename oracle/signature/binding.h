/* Gives a signature's symbols values: ranges, shapes, validity, and a search for the simplest. */
#ifndef ORACLE_SIGNATURE_BINDING_H
#define ORACLE_SIGNATURE_BINDING_H

#include "oracle/signature/conditions.h"
#include "oracle/signature/shape.h"

typedef struct {
  wide_int low, high;
} wide_range;

typedef struct {
  double low, high;
} real_range;

/* Each needs only the symbols before this one in signature.order to be bound. */
int_range symbol_range(const signature *sig, const symbol *s, const binding *b);
int_range group_count_range(const signature *sig, const symbol *s, const binding *b);
real_range real_range_of(const signature *sig, range r, const binding *b);

/* Moves `*value` in `direction`, if it must, to the first that an integer symbol's range and
 * conditions allow. For a group, that is its number of dims. False if there is none. */
bool symbol_seek(const signature *sig, int index, const binding *b, int direction, int64_t *value);

/* An integer symbol's range, cut to the first and the last value that its conditions allow. An end
 * that nothing limits stays as it is. */
int_range allowed_range(const signature *sig, int index, const binding *b);

/* Lists values that a real scalar may have: its listed ones, or else some across its range. */
enum { MOST_REAL_CHOICES = 64 };
int real_choices(const signature *sig, int index, const binding *b, double out[MOST_REAL_CHOICES]);

/* The values that an operand of an exact dtype may hold. */
wide_range integer_values(const signature *sig, const operand *o, dtype type, const binding *b);

/* The same for a floating dtype. Both ends are numbers of that dtype. */
real_range real_values(const signature *sig, const operand *o, dtype type, const binding *b);

/* The places, as load_place() gives them, of the lowest and the highest of its values. */
wide_range value_places(const signature *sig, const operand *o, dtype type, const binding *b);

/* Whether every range and condition holds, and every tensor has a possible shape and layout. `err`
 * may be NULL. A case that is `drawn`, and not typed, is empty only through a dim that is 0 itself.
 * So the extent `N-1` is at least 1 there, as `N` is. */
bool binding_check(const signature *sig, const binding *b, bool drawn, error *err);

#endif
