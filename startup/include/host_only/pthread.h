// POSIX threads, for host code and libc++'s thread headers to parse.
#pragma once

#include <sched.h>

#define PTHREAD_CREATE_JOINABLE 0
#define PTHREAD_CREATE_DETACHED 1
#define PTHREAD_MUTEX_RECURSIVE 1
#define PTHREAD_ONCE_INIT 0
#define PTHREAD_COND_INITIALIZER                                                                   \
  {                                                                                                \
  }
#define PTHREAD_MUTEX_INITIALIZER                                                                  \
  {                                                                                                \
  }
#define PTHREAD_RWLOCK_INITIALIZER                                                                 \
  {                                                                                                \
  }

typedef unsigned long pthread_t;
typedef unsigned pthread_key_t;
typedef int pthread_once_t;

#define GRIDTEST_PTHREAD_OBJECT(kind, ...)                                                         \
  struct pthread_##kind##_t {                                                                      \
    long state;                                                                                    \
  };                                                                                               \
  int pthread_##kind##_init(pthread_##kind##_t *, ##__VA_ARGS__);                                  \
  int pthread_##kind##_destroy(pthread_##kind##_t *);

extern "C" {
GRIDTEST_PTHREAD_OBJECT(attr)
GRIDTEST_PTHREAD_OBJECT(barrierattr)
GRIDTEST_PTHREAD_OBJECT(condattr)
GRIDTEST_PTHREAD_OBJECT(mutexattr)
GRIDTEST_PTHREAD_OBJECT(rwlockattr)
GRIDTEST_PTHREAD_OBJECT(barrier, const pthread_barrierattr_t *, unsigned)
GRIDTEST_PTHREAD_OBJECT(cond, const pthread_condattr_t *)
GRIDTEST_PTHREAD_OBJECT(mutex, const pthread_mutexattr_t *)
GRIDTEST_PTHREAD_OBJECT(rwlock, const pthread_rwlockattr_t *)

int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int pthread_cancel(pthread_t), pthread_detach(pthread_t), pthread_join(pthread_t, void **);
[[noreturn]] void pthread_exit(void *);
pthread_t pthread_self();
int pthread_equal(pthread_t, pthread_t), pthread_once(pthread_once_t *, void (*)());
int pthread_setaffinity_np(pthread_t, size_t, const cpu_set_t *);
int pthread_setname_np(pthread_t, const char *);
int pthread_attr_setdetachstate(pthread_attr_t *, int);
int pthread_attr_setstacksize(pthread_attr_t *, size_t);

int pthread_key_create(pthread_key_t *, void (*)(void *)), pthread_key_delete(pthread_key_t);
void *pthread_getspecific(pthread_key_t);
int pthread_setspecific(pthread_key_t, const void *);

int pthread_barrier_wait(pthread_barrier_t *),
    pthread_mutexattr_settype(pthread_mutexattr_t *, int);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_trylock(pthread_mutex_t *);
int pthread_mutex_unlock(pthread_mutex_t *), pthread_rwlock_unlock(pthread_rwlock_t *);
int pthread_rwlock_rdlock(pthread_rwlock_t *), pthread_rwlock_wrlock(pthread_rwlock_t *);
int pthread_cond_broadcast(pthread_cond_t *), pthread_cond_signal(pthread_cond_t *);
int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *);
int pthread_cond_timedwait(pthread_cond_t *, pthread_mutex_t *, const timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const timespec *);
}

#undef GRIDTEST_PTHREAD_OBJECT
