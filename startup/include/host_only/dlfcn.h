// Loading libraries, for host code to parse.
#pragma once

#define RTLD_LOCAL 0
#define RTLD_LAZY 1
#define RTLD_NOW 2
#define RTLD_NOLOAD 4
#define RTLD_GLOBAL 0x100
#define RTLD_DEFAULT ((void *)0)
#define RTLD_NEXT ((void *)-1)

extern "C" {
void *dlopen(const char *, int), *dlsym(void *, const char *);
int dlclose(void *);
char *dlerror();
}
