// Scheduling, for host code to parse.
#pragma once

#include <libc/time.h>

typedef struct {
  unsigned long bits[16];
} cpu_set_t;

extern "C" {
int sched_getcpu(), sched_yield();
int sched_getaffinity(int, size_t, cpu_set_t *), sched_setaffinity(int, size_t, const cpu_set_t *);

// Macros in the host's C library.
void CPU_ZERO(cpu_set_t *), CPU_SET(int, cpu_set_t *);
int CPU_COUNT(const cpu_set_t *), CPU_ISSET(int, const cpu_set_t *);
}
