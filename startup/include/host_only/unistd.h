// Processes and file descriptors, for host code to parse.
#pragma once

#include <getopt.h>
#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE 30
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84
#define _SC_PHYS_PAGES 85

extern "C" {
extern char **environ;

int access(const char *, int), chdir(const char *), rmdir(const char *), unlink(const char *);
int link(const char *, const char *), symlink(const char *, const char *);
char *getcwd(char *, size_t);
ssize_t readlink(const char *, char *, size_t);
int truncate(const char *, off_t), ftruncate(int, off_t);

int close(int), dup(int), dup2(int, int), fdatasync(int), fsync(int), isatty(int), pipe(int *);
off_t lseek(int, off_t, int);
ssize_t read(int, void *, size_t), pread(int, void *, size_t, off_t);
ssize_t write(int, const void *, size_t), pwrite(int, const void *, size_t, off_t);

[[noreturn]] void _exit(int);
int execl(const char *, const char *, ...), execlp(const char *, const char *, ...);
int execv(const char *, char *const *), execvp(const char *, char *const *);
pid_t fork(), getpid(), getppid(), gettid();
uid_t geteuid(), getuid();
gid_t getgid();
int gethostname(char *, size_t), getpagesize();
long syscall(long, ...), sysconf(int);

unsigned alarm(unsigned), sleep(unsigned);
int pause(), usleep(useconds_t);
}
