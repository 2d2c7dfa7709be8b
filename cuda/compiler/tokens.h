/* Preprocessed C++ as a list of tokens that can be replaced. What lies between them is kept, so
 * every token stays on its line. */
#ifndef CUDA_COMPILER_TOKENS_H
#define CUDA_COMPILER_TOKENS_H

#include "support/text.h"

/* A word, a literal, or one character of punctuation. */
typedef struct {
  const char *start;
  int length;
  bool is_word, in_system_header;
  char *replacement; /* NULL to keep it */
} token;

typedef struct {
  const char *text;
  token *items;
  int count;
} token_list;

/* It blanks the pragmas in `text` that only nvcc knows. */
token_list tokens_read(char *text);
void tokens_write(const token_list *tokens, text_buffer *out);
void tokens_free(token_list *tokens);

/* An index outside the list is allowed, and is no token. `choices` are separated by spaces. */
bool token_is(const token_list *tokens, int index, const char *choices);
bool token_is_word(const token_list *tokens, int index);

/* The bracket that pairs with this one, of () [] {}. The index itself if it is none of those, or
 * has no partner. */
int token_partner(const token_list *tokens, int index);

/* The first of `choices` from `index` on that is in no inner bracket, or `count`. */
int token_find(const token_list *tokens, int index, const char *choices);

void token_replace(token_list *tokens, int index, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void tokens_remove(token_list *tokens, int first, int last);

/* Adds the tokens' present text on one line. */
void tokens_spell(const token_list *tokens, int first, int last, text_buffer *out);

#endif
