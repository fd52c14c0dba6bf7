// Lanes of one warp print in different ways at once, and some build a line from several calls.
// Every line must come out whole, and none may be lost.
#include "integration/programs/grid.h"

#include <stdio.h>
#include <string.h>

namespace {

void print(unsigned thread) {
  // Lengths on both sides of where a stream needs a second and a third slot.
  char text[160];
  const unsigned length = thread % 140;
  memset(text, static_cast<int>('a' + thread % 26), length);
  text[length] = '\0';

  switch (thread % 7) {
  case 0: printf("%u has [%s] and [%s]\n", thread, text, thread % 2 ? "odd" : ""); break;
  case 1: puts(text); break;
  case 2:
    for (unsigned piece = 0; piece < thread % 5; ++piece)
      printf("%u.%u ", thread, piece);
    putchar('\n');
    break;
  case 3:
    printf("%c %5.2f %llx %-4hd| %e %%\n", 'A' + thread % 26, thread / 8.0, 1ULL << thread % 64,
           static_cast<short>(-thread), thread * 1e10);
    break;
  case 4:
    fputs(text, stdout);
    fwrite(" ends here\n", 1, 11, stdout);
    fflush(stdout);
    break;
  case 5:
    fprintf(thread % 2 ? stdout : stderr, "%s from %u\n", thread % 2 ? "out" : "error", thread);
    break;
  default: break;
  }
  const int counted = printf("%*u|\n", static_cast<int>(thread % 9), thread);
  printf("%u counted %d\n", thread, counted);
}

} // namespace

int main() { on_each_thread(300, print); }
