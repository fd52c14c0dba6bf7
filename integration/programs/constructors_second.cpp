// Priorities that fall between those of the other file, under the same names.
#include "integration/programs/constructors.h"

namespace {

[[gnu::init_priority(999)]] Noisy early("priority 999");
Noisy first("first in the second file");

[[gnu::constructor(200)]] void middle() { puts("constructor function 200"); }
[[gnu::destructor(200)]] void sooner() { puts("destructor function 200"); }

} // namespace

const char *use_second_file() { return Holder<int>::member.name ? shared_inline.name : ""; }
