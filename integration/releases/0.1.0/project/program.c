// Prints its last argument on each thread, and returns $STATUS.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  puts(argv[argc - 1]);
  const char *status = getenv("STATUS");
  return status ? status[0] - '0' : 1;
}
