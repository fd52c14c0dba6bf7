// The smallest program that makes a host call.
#include <stdio.h>

int main() { return puts("hello") < 0; }
