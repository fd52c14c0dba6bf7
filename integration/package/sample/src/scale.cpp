#include "scale.h"

int scale(int value) { return value * SCALE_FACTOR + k_offset; }
