#include <gpuintrin.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  const char *expected = getenv("EXPECTED");
  return argc != 2 || !expected || strcmp(argv[1], expected) != 0 || __gpu_num_threads(0) != 2;
}
