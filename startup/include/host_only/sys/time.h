// The time of day, for host code to parse.
#pragma once

#include <sys/types.h>

struct timeval {
  time_t tv_sec;
  suseconds_t tv_usec;
};

struct timezone {
  int tz_minuteswest, tz_dsttime;
};

extern "C" {
int gettimeofday(timeval *, void *);

// Macros in the host's C library.
void timeradd(const timeval *, const timeval *, timeval *);
void timersub(const timeval *, const timeval *, timeval *);
}
