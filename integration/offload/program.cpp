// Prints, reads a file or exits, as its first argument says.
#include <gpuintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {

int print() {
  const unsigned thread = __gpu_thread_id(0);
  if (thread % 3 == 0)
    printf("thread %u has %s and %.2f\n", thread,
           "a text that is too long for a single slot of the port, by some way", thread / 4.0);
  else if (thread % 3 == 1)
    puts("plain");
  else
    fprintf(stderr, "error %u\n", thread);
  return thread == 5 ? 7 : 0;
}

int show_file(const char *path) {
  FILE *file = fopen(path, "r");
  if (file == nullptr)
    return 2;
  char text[256] = {};
  printf("first: %s", fgets(text, sizeof text, file));
  const size_t size = fread(text, 1, sizeof text, file);
  fwrite(text, 1, size, stdout);
  printf("at %ld, end %d\n", ftell(file), feof(file) != 0);
  return fclose(file);
}

} // namespace

int main(int /*argc*/, char **argv) {
  if (strcmp(argv[1], "print") == 0)
    return print();
  if (strcmp(argv[1], "read") == 0)
    return show_file(argv[2]);
  atexit([] { puts("handler"); });
  puts("leaving");
  exit(42);
}
