// Comes before each file of the C library. The plugin then makes the file's C names weak, so that
// another C library that is linked first, such as LLVM's, may define any of them.
#pragma once

[[gnu::used]] static const char __gridtest_is_replaceable asm("__gridtest_is_replaceable") = 1;
