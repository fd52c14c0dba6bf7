// POSIX's types, as on 64-bit Linux.
#pragma once

#include <libc/time.h>
#include <stddef.h>
#include <stdint.h>

typedef long blkcnt_t, blksize_t, off_t, ssize_t, suseconds_t;
typedef unsigned long dev_t, ino_t, nlink_t;
typedef unsigned gid_t, id_t, mode_t, uid_t, useconds_t;
typedef int key_t, pid_t;

typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, u_int16_t;
typedef unsigned u_int, u_int32_t;
typedef unsigned long u_long, u_int64_t;
