// Reading folders, for host code to parse.
#pragma once

#include <sys/types.h>

#define DT_DIR 4
#define DT_REG 8
#define DT_LNK 10

typedef struct __gridtest_folder DIR;

struct dirent {
  ino_t d_ino;
  unsigned char d_type;
  char d_name[256];
};

extern "C" {
DIR *opendir(const char *);
dirent *readdir(DIR *);
int closedir(DIR *);
}
