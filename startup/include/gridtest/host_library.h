// What the host's <stdio.h>, <stdlib.h>, <string.h> and <time.h> have beyond the device's, for the
// host code in a CUDA or HIP source to parse. It comes before any standard C++ header, which would
// make these the device's functions too, and so put off the error for a use there until the link.
#pragma once

#include <libc/stdio.h>
#include <libc/time.h>

typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long fpos_t, off_t, ssize_t;

#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4

extern "C" {
FILE *fdopen(int, const char *), *freopen(const char *, const char *, FILE *);
FILE *popen(const char *, const char *);
int fileno(FILE *), pclose(FILE *), fseeko(FILE *, off_t, int);
int fgetpos(FILE *, fpos_t *), fsetpos(FILE *, const fpos_t *);
off_t ftello(FILE *);
ssize_t getline(char **, size_t *, FILE *);
void setbuf(FILE *, char *);
int setvbuf(FILE *, char *, int, size_t), asprintf(char **, const char *, ...);
int vfscanf(FILE *, const char *, va_list), vsscanf(const char *, const char *, va_list);

int putenv(char *), setenv(const char *, const char *, int), unsetenv(const char *);
int mkstemp(char *), rand_r(unsigned *);
char *mkdtemp(char *), *realpath(const char *, char *);
double drand48();
long lrand48(), mrand48(), random();
void srand48(long), srandom(unsigned);
[[noreturn]] void quick_exit(int);

char *strcasestr(const char *, const char *), *strsep(char **, const char *), *strsignal(int);
char *strerror_r(int, char *, size_t);

char *asctime(const tm *), *asctime_r(const tm *, char *);
char *ctime(const time_t *), *ctime_r(const time_t *, char *);
tm *gmtime_r(const time_t *, tm *), *localtime_r(const time_t *, tm *);
char *strptime(const char *, const char *, tm *);
time_t timegm(tm *);
int clock_getres(clockid_t, timespec *), nanosleep(const timespec *, timespec *);
}

namespace std {
class type_info;
} // namespace std

// Without run-time types clang refuses the keyword even in code that it never emits.
#ifndef __cpp_rtti
const std::type_info &__typeid_needs_the_host();
#define typeid(...) __typeid_needs_the_host()
#endif
