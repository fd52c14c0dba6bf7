// POSIX semaphores, for host code to parse.
#pragma once

typedef struct {
  long words[4];
} sem_t;

extern "C" {
int sem_init(sem_t *, int, unsigned), sem_destroy(sem_t *);
int sem_post(sem_t *), sem_trywait(sem_t *), sem_wait(sem_t *);
}
