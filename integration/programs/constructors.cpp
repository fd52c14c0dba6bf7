// Constructors, destructors and exit handlers run once each and in the native order, across files
// and whatever the size of the grid.
#include "integration/programs/constructors.h"
#include "integration/programs/grid.h"

#include <stdlib.h>

namespace {

[[gnu::init_priority(2000)]] Noisy late("priority 2000");
[[gnu::init_priority(300)]] Noisy early("priority 300");
Noisy first("first in its file");
Noisy second("second in its file");

[[gnu::constructor(101)]] void earliest() { puts("constructor function 101"); }
[[gnu::constructor(1000)]] void middle() { puts("constructor function 1000"); }
[[gnu::destructor(101)]] void last() { puts("destructor function 101"); }
[[gnu::destructor(1000)]] void sooner() { puts("destructor function 1000"); }

void inner_handler() { puts("a handler registered by a handler"); }

void outer_handler() {
  puts("the later handler");
  atexit(inner_handler);
}

/// PTX cannot say this in an initialiser.
struct Ring {
  Ring *next;
  int value;
};
extern Ring there;
Ring here{&there, 1};
Ring there{&here, 2};

} // namespace

int main() {
  static Noisy local("a local static");
  if (thread_index() != 0)
    return local.name ? 0 : 1;
  printf("main sees %s and %s\n", use_second_file(), Holder<int>::member.name);
  Ring *volatile start = &here;
  printf("ring: %d %d %d\n", start->value, start->next->value, start->next->next->value);
  atexit([] { puts("the earlier handler"); });
  atexit(outer_handler);
  return 0;
}
