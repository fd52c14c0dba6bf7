// Classes of wide characters in the "C" locale, where only ASCII has any.
#pragma once

#include <ctype.h>
#include <wchar.h>

GRIDTEST_BEGIN_C
int iswalnum(wint_t), iswalpha(wint_t), iswblank(wint_t), iswcntrl(wint_t), iswdigit(wint_t);
int iswgraph(wint_t), iswlower(wint_t), iswprint(wint_t), iswpunct(wint_t), iswspace(wint_t);
int iswupper(wint_t), iswxdigit(wint_t);
wint_t towlower(wint_t), towupper(wint_t);
GRIDTEST_END_C
