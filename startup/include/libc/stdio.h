// Formatting, and streams that the loader serves. A FILE pointer is the host's handle.
#pragma once

#include <gridtest/linkage.h>
#include <stdarg.h>
#include <stddef.h>

typedef struct __gridtest_file FILE;

#define stdin ((FILE *)1)
#define stdout ((FILE *)2)
#define stderr ((FILE *)3)

#define EOF (-1)
#define BUFSIZ 1024
#define FILENAME_MAX 4096
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

GRIDTEST_BEGIN_TOOLKIT_C
int printf(const char *, ...);
int vprintf(const char *, va_list);
GRIDTEST_END_TOOLKIT_C

GRIDTEST_BEGIN_C
int fprintf(FILE *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int sprintf(char *, const char *, ...);
int vfprintf(FILE *, const char *, va_list);
int vsnprintf(char *, size_t, const char *, va_list);
int vsprintf(char *, const char *, va_list);

int fputc(int, FILE *);
int fputs(const char *, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
void perror(const char *);
int putc(int, FILE *);
int putchar(int);
int puts(const char *);

int fgetc(FILE *);
char *fgets(char *, int, FILE *);
size_t fread(void *, size_t, size_t, FILE *);
int getc(FILE *);
int getchar(void);
int ungetc(int, FILE *);

void clearerr(FILE *);
int fclose(FILE *);
int feof(FILE *);
int ferror(FILE *);
int fflush(FILE *);
FILE *fopen(const char *, const char *);
int fseek(FILE *, long, int);
long ftell(FILE *);
int remove(const char *);
int rename(const char *, const char *);
void rewind(FILE *);

// Declared so that headers which mention them compile. A call is a link error.
int fscanf(FILE *, const char *, ...);
int scanf(const char *, ...);
int sscanf(const char *, const char *, ...);
FILE *tmpfile(void);
GRIDTEST_END_C
