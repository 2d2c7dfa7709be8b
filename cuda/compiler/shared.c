/* `__shared__ T a[N], b;` becomes `struct S { T a[N], b; };`, which gives each name its type, and
 * then a reference of that name to memory of the runtime. `extern __shared__ T a[];` becomes a
 * typedef and such a reference. */
#include "cuda/compiler/rewrite.h"

static int start_of_declaration(const token_list *tokens, int at) {
  for (;; at--) {
    if (token_is(tokens, at - 1, ") ]")) {
      const int open = token_partner(tokens, at - 1);
      if (!token_is(tokens, open, "[") && !token_is(tokens, open - 1, "__attribute__ alignas"))
        return at;
      at = open + 1;
    } else if (at == 0 || token_is(tokens, at - 1, "; { }") ||
               (token_is(tokens, at - 1, ":") && !token_is(tokens, at - 2, ":") &&
                !token_is(tokens, at, ":"))) {
      return at;
    }
  }
}

/* Moves `at` past one declarator, and returns its name: the last word outside any bracket. */
static int next_name(const token_list *tokens, int *at, int end) {
  int name = *at;
  for (int angles = 0; *at < end && (angles || !token_is(tokens, *at, ",")); ++*at) {
    angles += token_is(tokens, *at, "<") - token_is(tokens, *at, ">");
    if (token_is_word(tokens, *at) && !token_is(tokens, *at, "__attribute__ alignas")) name = *at;
    if (token_is(tokens, *at, "( [ {")) *at = token_partner(tokens, *at);
  }
  ++*at;
  return name;
}

/* The runtime aligns dynamic shared memory to a page, and a typedef may not have an alignas. */
static void remove_alignas(token_list *tokens, int first, int end) {
  for (int at = first; at < end; at++)
    if (token_is(tokens, at, "alignas")) tokens_remove(tokens, at, token_partner(tokens, at + 1));
}

void rewrite_shared(token_list *tokens, int keyword) {
  const int first = start_of_declaration(tokens, keyword), end = token_find(tokens, keyword, ";");
  if (end == tokens->count) return;
  bool is_dynamic = false;
  for (int at = first; (at = token_find(tokens, at, "__shared__ static extern ;")) < end; at++) {
    is_dynamic |= token_is(tokens, at, "extern");
    token_replace(tokens, at, token_is(tokens, at, "extern") ? "typedef" : " ");
  }
  TEXT_BUFFER(references);
  for (int at = first; at < end;) {
    const int n = next_name(tokens, &at, end);
    TEXT_BUFFER(name);
    tokens_spell(tokens, n, n, &name);
    if (is_dynamic) {
      token_replace(tokens, n, "lf_type%d", n);
      text_add(&references, " static auto &%s = *(lf_type%d *)lf_cuda_dynamic_shared();",
               text_of(&name), n);
    } else {
      text_add(&references,
               " static const ::lf_cuda::shared<decltype(lf_type%d::%s)> lf_shared%d(\"%s\", "
               "alignof(lf_type%d)); static auto &%s = *lf_shared%d.address;"
               " [[maybe_unused]] const bool lf_entered%d = lf_shared%d.enter();",
               keyword, text_of(&name), n, text_of(&name), keyword, text_of(&name), n, n, n);
    }
  }
  token_replace(tokens, end, "%s%s", is_dynamic ? ";" : "; };", text_of(&references));
  if (is_dynamic) {
    remove_alignas(tokens, first, end);
    return;
  }
  TEXT_BUFFER(opening);
  tokens_spell(tokens, first, first, &opening);
  token_replace(tokens, first, "struct lf_type%d { %s", keyword, text_of(&opening));
}
