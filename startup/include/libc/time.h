// Clocks. All read the device's steady counter, so only differences have a meaning.
#pragma once

#include <gridtest/linkage.h>
#include <stddef.h>

typedef long clock_t;
typedef long time_t;
typedef int clockid_t;

struct timespec {
  time_t tv_sec;
  long tv_nsec;
};

struct tm {
  int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};

#define CLOCKS_PER_SEC ((clock_t)1000000)
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define TIME_UTC 1

GRIDTEST_BEGIN_TOOLKIT_C
clock_t clock(void);
GRIDTEST_END_TOOLKIT_C

GRIDTEST_BEGIN_C
int clock_gettime(clockid_t, struct timespec *);
double difftime(time_t, time_t);
time_t time(time_t *);
int timespec_get(struct timespec *, int);

// Declared so that headers which mention them compile. A call is a link error.
struct tm *gmtime(const time_t *);
struct tm *localtime(const time_t *);
time_t mktime(struct tm *);
size_t strftime(char *, size_t, const char *, const struct tm *);
GRIDTEST_END_C
