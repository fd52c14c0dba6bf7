# /usr/include also holds the host's C library, which device code must not see. This gives clang a
# folder with only ROCm's headers from there.
version: 0
roots:
  - {name: /usr/include/rocm-only/hip, type: directory-remap, external-contents: /usr/include/hip}
  - {name: /usr/include/rocm-only/hipcub, type: directory-remap, external-contents: /usr/include/hipcub}
  - {name: /usr/include/rocm-only/hiprand, type: directory-remap, external-contents: /usr/include/hiprand}
  - {name: /usr/include/rocm-only/rocprim, type: directory-remap, external-contents: /usr/include/rocprim}
  - {name: /usr/include/rocm-only/rocrand, type: directory-remap, external-contents: /usr/include/rocrand}
  - {name: /usr/include/rocm-only/rocwmma, type: directory-remap, external-contents: /usr/include/rocwmma}
  - {name: /usr/include/rocm-only/thrust, type: directory-remap, external-contents: /usr/include/thrust}
