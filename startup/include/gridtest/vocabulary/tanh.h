// The fast hyperbolic tangent, which NVIDIA has an instruction for from sm_75.
#pragma once

template <class = void> __device__ float __tanhf(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
  asm("tanh.approx.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return tanhf(value);
#endif
}
