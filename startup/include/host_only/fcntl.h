// Opening files, for host code to parse.
#pragma once

#include <sys/stat.h>

#define O_RDONLY 0
#define O_WRONLY 01
#define O_RDWR 02
#define O_CREAT 0100
#define O_EXCL 0200
#define O_TRUNC 01000
#define O_APPEND 02000
#define O_NONBLOCK 04000
#define O_DIRECT 040000
#define O_CLOEXEC 02000000
#define O_SYNC 04010000
#define F_GETFD 1
#define F_SETFD 2
#define F_GETFL 3
#define F_SETFL 4

extern "C" int creat(const char *, mode_t), fcntl(int, int, ...), open(const char *, int, ...);
