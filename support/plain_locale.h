/* Code under test may set a locale in which 1.5 is "1,5". Ours reads and writes numbers in C's. */
#ifndef SUPPORT_PLAIN_LOCALE_H
#define SUPPORT_PLAIN_LOCALE_H

#include <locale.h>

/* For this thread. Gives the locale that it had, for uselocale(). */
locale_t use_plain_locale(void);

#endif
