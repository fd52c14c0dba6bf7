// The heap, ending the program, conversions, sorting and integer arithmetic.
#pragma once

#include <gridtest/linkage.h>
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x7fffffff
#define MB_CUR_MAX ((size_t)1)
#define alloca(size) __builtin_alloca(size)

typedef struct {
  int quot, rem;
} div_t;
typedef struct {
  long quot, rem;
} ldiv_t;
typedef struct {
  long long quot, rem;
} lldiv_t;

GRIDTEST_BEGIN_TOOLKIT_C
void *malloc(size_t);
void free(void *);
GRIDTEST_END_TOOLKIT_C

GRIDTEST_BEGIN_MATH_C
int abs(int);
long labs(long);
long long llabs(long long);
GRIDTEST_END_MATH_C

GRIDTEST_BEGIN_C
void *aligned_alloc(size_t, size_t);
void *calloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
void *realloc(void *, size_t);

__attribute__((noreturn)) void abort(void);
int atexit(void (*)(void));
__attribute__((noreturn)) void exit(int);
__attribute__((noreturn)) void _Exit(int);
char *getenv(const char *);

double atof(const char *);
int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double strtod(const char *, char **);
float strtof(const char *, char **);
long strtol(const char *, char **, int);
long double strtold(const char *, char **);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);

void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int rand(void);
void srand(unsigned);

div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);

// Declared so that headers which mention it compile. A call is a link error.
int system(const char *);
GRIDTEST_END_C
