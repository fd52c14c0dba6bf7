// Ends in the way that its first argument names.
#include "integration/programs/grid.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {

struct Bystander {
  Bystander() {
    if (const char *status = getenv("EXIT_IN_CONSTRUCTOR"))
      exit(atoi(status));
  }
  ~Bystander() {
    puts("destructor ran");
    if (const char *status = getenv("EXIT_IN_DESTRUCTOR"))
      exit(atoi(status));
  }
} bystander;

[[gnu::destructor]] void last_of_all() { puts("destructor function ran"); }

} // namespace

int main(int /*argc*/, char **argv) {
  const auto is = [&](const char *way) { return strcmp(argv[1], way) == 0; };
  const int number = argv[2] ? atoi(argv[2]) : 0;
  const unsigned thread = thread_index();
  if (is("return"))
    return number;
  if (is("return-bits"))
    return thread == 3 ? 1 : thread == 70 ? 4 : thread == 199 ? 32 : 0;
  if (is("exit-one")) {
    if (thread == 37)
      exit(number);
    __gridtest_barrier();
    return 0;
  }
  if (is("exit-all"))
    exit(number);
  if (is("exit-at-once"))
    _Exit(number);

  // Only the first block is sure to come after these words.
  if (thread >= 100)
    return 0;
  if (thread == 0)
    printf("last words");
  __gridtest_barrier();
  if (is("abort"))
    abort();
  if (is("trap"))
    __builtin_trap();
  assert(!is("assert") || thread != 41);
  assert(!is("assert-all"));
  return 0;
}
