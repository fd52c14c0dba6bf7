// Lanes in both halves of a 64-lane wave print once each, though no shuffle joins the halves.
#include <gpuintrin.h>
#include <stdio.h>

int main() {
  const unsigned lane = __gpu_lane_id();
  // The choice of stream keeps the host call from being a constant.
  if (lane < 2 || lane == 33 || lane == 40)
    fprintf(lane == 40 ? stderr : stdout, "lane %u of %u\n", lane, __gpu_num_lanes());
  return 0;
}
