#include "support/plain_locale.h"

locale_t use_plain_locale(void) {
  static _Thread_local locale_t plain;
  if (!plain) plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return uselocale(plain);
}
