/* Turns what is not C++ in a preprocessed CUDA file into calls of cuda/include/lf_cuda/launch.h.
 * Whatever is malformed is left as it is, for the compiler to report. */
#ifndef CUDA_COMPILER_REWRITE_H
#define CUDA_COMPILER_REWRITE_H

#include "cuda/compiler/tokens.h"

void rewrite_cuda(char *text, text_buffer *out);

void rewrite_launch(token_list *tokens, int chevrons); /* the first token of <<< */
void rewrite_shared(token_list *tokens, int keyword);  /* the token __shared__ */

/* Puts a check of alignment before each copy of a struct in LLVM's text, as clang's own sanitizer
 * leaves those out. */
void add_copy_checks(const char *code, text_buffer *out);

/* In shifts.c. Adds LLVM's text to `out`, with shifts that work as a GPU's do. */
void clamp_shifts(const char *code, text_buffer *out);

#endif
