// Command-line options, for host code to parse.
#pragma once

#define no_argument 0
#define required_argument 1
#define optional_argument 2

struct option {
  const char *name;
  int has_arg;
  int *flag;
  int val;
};

extern "C" {
extern char *optarg;
extern int opterr, optind, optopt;

int getopt(int, char *const *, const char *);
int getopt_long(int, char *const *, const char *, const option *, int *);
int getopt_long_only(int, char *const *, const char *, const option *, int *);
}
