// Wide strings, without their conversions, formatting and files.
#pragma once

#include <gridtest/linkage.h>
#include <stddef.h>

struct tm;
typedef struct __gridtest_file FILE;
typedef __WINT_TYPE__ wint_t;
typedef struct {
  unsigned __state;
} mbstate_t;

#define WEOF ((wint_t)(-1))
#ifndef WCHAR_MAX
#define WCHAR_MAX __WCHAR_MAX__
#define WCHAR_MIN (-__WCHAR_MAX__ - 1)
#endif

GRIDTEST_BEGIN_C
wchar_t *wcscat(wchar_t *, const wchar_t *);
wchar_t *wcschr(const wchar_t *, wchar_t);
int wcscmp(const wchar_t *, const wchar_t *);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
size_t wcslen(const wchar_t *);
int wcsncmp(const wchar_t *, const wchar_t *, size_t);
wchar_t *wcspbrk(const wchar_t *, const wchar_t *);
wchar_t *wcsrchr(const wchar_t *, wchar_t);
wchar_t *wcsstr(const wchar_t *, const wchar_t *);
wchar_t *wmemchr(const wchar_t *, wchar_t, size_t);
int wmemcmp(const wchar_t *, const wchar_t *, size_t);
wchar_t *wmemcpy(wchar_t *, const wchar_t *, size_t);
wchar_t *wmemmove(wchar_t *, const wchar_t *, size_t);
wchar_t *wmemset(wchar_t *, wchar_t, size_t);

// Declared so that headers which mention them compile. A call is a link error.
size_t mbrtowc(wchar_t *, const char *, size_t, mbstate_t *);
int swprintf(wchar_t *, size_t, const wchar_t *, ...);
size_t wcrtomb(char *, wchar_t, mbstate_t *);
GRIDTEST_END_C
