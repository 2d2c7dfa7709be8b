/* KERNEL<<<CONFIG>>>(A, B, NULL, C) becomes
 *
 *   launch([&](auto &p0, auto &p1) { p0([&](auto &...a0) { p1([&](auto &...a1) {
 *            KERNEL(a0..., NULL, a1...); }); }); }, config(CONFIG), pack(A, B), pack(C))
 *
 * Each argument is then evaluated once, and each thread makes an ordinary call, with overloads,
 * templates and defaults. 0, NULL and braces stay in that call, as their type comes from it. */
#include "cuda/compiler/rewrite.h"

/* Keeps the lambdas out of a finding's stack. */
static const char UNSEEN[] = "__attribute__((always_inline, nodebug))";

static bool is_name(const token_list *tokens, int index) {
  return token_is_word(tokens, index) && !token_is(tokens, index, "return else do");
}

/* The < of a template's arguments, from their >. */
static int opening_angle(const token_list *tokens, int index) {
  for (int depth = 0; index > 0 && !token_is(tokens, index, "; {"); index--) {
    if (token_is(tokens, index, ") ] }")) index = token_partner(tokens, index);
    depth += token_is(tokens, index, ">") - token_is(tokens, index, "<");
    if (depth == 0) break;
  }
  return index;
}

/* The first token of a name with its scopes, members, indices and template arguments. */
static int start_of_kernel(const token_list *tokens, int last) {
  for (int at = last;; at--) {
    if (token_is(tokens, at, ">")) {
      at = opening_angle(tokens, at);
    } else if (token_is(tokens, at, ") ]")) {
      at = token_partner(tokens, at);
      if (!is_name(tokens, at - 1) && !token_is(tokens, at - 1, "> ]")) return at;
    } else if (token_is(tokens, at - 1, "template .")) {
      at -= token_is(tokens, at - 1, ".");
    } else if (token_is(tokens, at - 1, ">") && token_is(tokens, at - 2, "-")) {
      at -= 2;
    } else if (token_is(tokens, at - 1, ":") && token_is(tokens, at - 2, ":")) {
      at -= 2;
      if (!is_name(tokens, at - 1) && !token_is(tokens, at - 1, ">")) return at;
    } else {
      return at;
    }
  }
}

/* The ( that follows >>>, or 0. */
static int start_of_arguments(const token_list *tokens, int at) {
  for (; token_is(tokens, at = token_find(tokens, at, "> ;"), ">"); at++)
    if (token_is(tokens, at + 1, ">") && token_is(tokens, at + 2, ">") &&
        token_is(tokens, at + 3, "("))
      return token_partner(tokens, at + 3) > at + 3 ? at + 3 : 0;
  return 0;
}

/* Whether the tokens up to `end` leave a template's arguments open, as in `f<1, 0, 2>()`. */
static bool is_inside_template(const token_list *tokens, int first, int end, int close) {
  int depth = 0;
  for (int at = first; (at = token_find(tokens, at, "< > ) }")) < close; at++) {
    const bool opens = token_is(tokens, at, "<");
    if (at < end && opens && token_is_word(tokens, at - 1)) depth++;
    if (opens || !depth || token_is(tokens, at - 1, "-")) continue;
    if (at >= end) return token_is(tokens, at + 1, "( { : , ) >");
    depth--;
  }
  return false;
}

/* Ends the current pack at these tokens, and starts the next. */
static void start_pack(token_list *tokens, int first, int last, int *packs, text_buffer *inner) {
  tokens_remove(tokens, first, last);
  token_replace(tokens, first, "), ::lf_cuda::pack(");
  text_add(inner, "lf_a%d...", (*packs)++);
}

/* Cuts the list in these brackets into packs, and writes it as the inner call has it. */
static void pack_list(token_list *tokens, int open, int *packs, text_buffer *inner) {
  const int close = token_partner(tokens, open);
  start_pack(tokens, open, open, packs, inner);
  for (int first = open + 1, end; first < close; first = end + 1) {
    end = token_find(tokens, first, ", ) }");
    const bool is_null = end == first + 1 && token_is(tokens, first, "0 __null");
    const bool is_list = token_is(tokens, first, "{");
    if (!(is_null || is_list) || is_inside_template(tokens, open + 1, first, close)) continue;
    if (token_is(tokens, first - 1, ",") && !tokens->items[first - 1].replacement)
      tokens_remove(tokens, first - 1, first - 1);
    text_add(inner, ", ");
    if (is_null || token_is(tokens, first + 1, ".")) { /* designators cannot be packed */
      tokens_spell(tokens, first, end - 1, inner);
      tokens_remove(tokens, first, end - 1);
    } else {
      text_add(inner, "{");
      pack_list(tokens, first, packs, inner);
      text_add(inner, "}");
    }
    text_add(inner, ", ");
    start_pack(tokens, end - 1, end - (end == close), packs, inner);
  }
}

void rewrite_launch(token_list *tokens, int chevrons) {
  const int kernel = start_of_kernel(tokens, chevrons - 1);
  const int open = start_of_arguments(tokens, chevrons + 3);
  if (kernel < 0 || !open) return;
  TEXT_BUFFER(arguments);
  TEXT_BUFFER(before);
  TEXT_BUFFER(after);
  int packs = 0;
  pack_list(tokens, open, &packs, &arguments);
  for (int p = 0; p < packs; p++) text_join(&before, ", ", "auto &lf_p%d", p);
  text_add(&before, ") %s { ", UNSEEN);
  for (int p = 0; p < packs; p++) {
    text_add(&before, "lf_p%d([&](auto &...lf_a%d) %s { ", p, p, UNSEEN);
    text_add(&after, "}); ");
  }
  tokens_spell(tokens, kernel, kernel, &before);
  token_replace(tokens, kernel, "::lf_cuda::launch([&](%s", text_of(&before));
  tokens_remove(tokens, chevrons, chevrons + 2);
  token_replace(tokens, chevrons, "(%s); %s}, ::lf_cuda::config(", text_of(&arguments),
                text_of(&after));
  tokens_remove(tokens, open - 3, open - 1);
  token_replace(tokens, token_partner(tokens, open), "))");
}
