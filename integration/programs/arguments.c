// Prints its arguments and some of its environment. It is C, so that C is tested too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *or_unset(const char *value) { return value ? value : "(unset)"; }

static const char *early;
__attribute__((constructor)) static void read_early(void) { early = getenv("COLOUR"); }

struct Box {
  int values[5];
};

__attribute__((noinline)) static int spoil(struct Box box) {
  volatile int *first = box.values;
  *first = *first + 1;
  return *first;
}

int main(int argc, char **argv, char **envp) {
  printf("%d arguments, then %s\n", argc, or_unset(argv[argc]));
  printf("argv[0] names the program: %d\n", strstr(argv[0], "arguments") != NULL);
  for (int index = 1; index < argc; ++index)
    printf("[%s] has %zu bytes and the value %d\n", argv[index], strlen(argv[index]),
           atoi(argv[index]));

  const char *const names[] = {"COLOUR", "COLOU", "COLOURS", "EMPTY", "SUM"};
  for (size_t index = 0; index < sizeof names / sizeof *names; ++index)
    printf("%s is [%s]\n", names[index], or_unset(getenv(names[index])));
  printf("a constructor saw [%s]\n", or_unset(early));
  for (; *envp; ++envp)
    if (strncmp(*envp, "SUM=", 4) == 0)
      puts(*envp);

  const struct Box box = {{argc}};
  printf("a struct is passed as a copy: %d", spoil(box));
  printf(" %d\n", spoil(box));
  return 0;
}
