#include "cuda/compiler/rewrite.h"

/* The keyword also names a function's symbol, as in `int f() asm("g");`. */
static bool starts_statement(const token_list *tokens, int index) {
  if (!token_is(tokens, index - 1, ")")) return token_is(tokens, index - 1, "; { } : else do");
  return token_is(tokens, token_partner(tokens, index - 1) - 1, "if constexpr for while");
}

static void rewrite_assembly(token_list *tokens, int keyword) {
  int open = keyword + 1;
  while (token_is_word(tokens, open)) open++;
  if (!token_is(tokens, open, "(") || !starts_statement(tokens, keyword)) return;
  /* Without instructions, it only restrains the optimiser. */
  const bool is_empty = token_is(tokens, open + 1, "\"\"") && token_is(tokens, open + 2, ": )");
  tokens_remove(tokens, keyword, token_partner(tokens, open));
  token_replace(tokens, keyword, is_empty ? "(void)0" : "::lf_cuda::unsupported(\"inline PTX\")");
}

static bool opens_launch(const token_list *tokens, int index) {
  return token_is(tokens, index, "<") && token_is(tokens, index + 1, "<") &&
         token_is(tokens, index + 2, "<") && !token_is(tokens, index - 1, "operator");
}

void rewrite_cuda(char *text, text_buffer *out) {
  token_list tokens = tokens_read(text);
  for (int i = 0; i < tokens.count; i++) {
    if (opens_launch(&tokens, i))
      rewrite_launch(&tokens, i);
    else if (token_is(&tokens, i, "__shared__"))
      rewrite_shared(&tokens, i);
    else if (!tokens.items[i].in_system_header && token_is(&tokens, i, "asm __asm __asm__"))
      rewrite_assembly(&tokens, i);
    /* No macro can do this, as the standard library has __attribute__((__noinline__)). */
    else if (token_is(&tokens, i, "__noinline__") && !token_is(&tokens, i + 1, ") ] ,"))
      token_replace(&tokens, i, "__attribute__((noinline))");
  }
  tokens_write(&tokens, out);
  tokens_free(&tokens);
}
