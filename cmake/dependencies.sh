#!/usr/bin/env bash
# Read by ./dev: gets the packages that a task needs, with apt or from conda-forge.

# A package of Debian and Ubuntu, and a program or a file that shows it to be there on any system.
build_needs=(
  cmake:cmake ninja-build:ninja clang-22:clang++-22 lld-22:ld.lld-22 llvm-22:llvm-config-22
  clang-tools-22:clang-nvlink-wrapper-22 llvm-22-dev:/usr/lib/llvm-22/lib/libLLVMSupport.a
  libc++-22-dev:/usr/lib/llvm-22/include/c++/v1/vector
  libhsa-runtime-dev:/usr/include/hsa/hsa.h libpugixml-dev:/usr/include/pugixml.hpp
  zlib1g-dev:/usr/include/zlib.h libzstd-dev:/usr/include/zstd.h liblz4-dev:/usr/include/lz4.h
  libxbyak-dev:/usr/include/xbyak/xbyak.h
)
# shellcheck disable=SC2034 # ./dev uses these.
test_needs=(
  libgtest-dev:/usr/include/gtest/gtest.h libgmock-dev:/usr/include/gmock/gmock.h
  python3-pytest:pytest-3 python3-numpy:/usr/lib/python3/dist-packages/numpy
  libclang-rt-22-dev:/usr/lib/llvm-22/lib/clang/22/include/fuzzer make:make
)
# Without one of these, the tests that need it are skipped.
# shellcheck disable=SC2034
test_wishes=(
  googletest:/usr/src/googletest/googletest/samples g++:g++ git:git lcov:genhtml
  csmith:csmith libcsmith-dev:/usr/include/csmith/csmith.h
  libglm-dev:/usr/include/glm/glm.hpp libeigen3-dev:/usr/include/eigen3/Eigen/Core
  liboffload-22-dev:/usr/lib/llvm-22/lib/libLLVMOffload.so
  librocprim-dev:/usr/include/rocprim/rocprim.hpp
  rocm-device-libs:/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc
  libabsl-dev:/usr/include/absl libfmt-dev:/usr/include/fmt libmsgsl-dev:/usr/include/gsl/gsl
  libfp16-dev:/usr/include/fp16.h libfxdiv-dev:/usr/include/fxdiv.h
)
# shellcheck disable=SC2034
lint_needs=(
  clang-format-22:clang-format-22 clang-tidy-22:clang-tidy-22 shellcheck:shellcheck
  flake8:/usr/lib/python3/dist-packages/flake8 mypy:/usr/lib/python3/dist-packages/mypy
)

conda_toolchain=$PWD/build/conda-toolchain
# shellcheck disable=SC2034
python=/usr/bin/python3

# Prints the packages of those entries that are not installed.
missing() {
  local entry proof
  for entry in "$@"; do
    proof=${entry#*:}
    [[ -e $proof && $proof == /* ]] || command -v "$proof" >/dev/null || echo "${entry%%:*}"
  done
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# sudo may ask for a password only where someone can type it.
can_use_apt() {
  command -v apt-get >/dev/null || return 1
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v 2>/dev/null; } || return 1
  [[ -v apt_is_fresh ]] || as_root apt-get update -qq || return 1
  apt_is_fresh=1
}

apt_has() { [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]; }

apt_install() {
  echo "dev: installing $*"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Installs all of the entries, or else none and fails. `lacking` is then their packages.
install_all() {
  local package
  mapfile -t lacking < <(missing "$@")
  ((${#lacking[@]})) || return 0
  can_use_apt || return 1
  for package in "${lacking[@]}"; do apt_has "$package" || return 1; done
  apt_install "${lacking[@]}" || exit 1
}

# For what only apt can bring.
need_apt() {
  install_all "$@" && return
  echo "dev: these are missing, by their names in Debian 12: ${lacking[*]}" >&2
  exit 1
}

# Installs those of the entries that apt can.
wish() {
  local package found=()
  [[ $GRIDTEST_TOOLCHAIN != conda && -n $(missing "$@") ]] && can_use_apt || return 0
  for package in $(missing "$@"); do ! apt_has "$package" || found+=("$package"); done
  ((${#found[@]} == 0)) || apt_install "${found[@]}"
}

conda_client() { type -P micromamba || type -P mamba || type -P conda; }

# conda_create FOLDER PACKAGE... Its output is shown if it fails, which --quiet would prevent.
conda_create() {
  local said
  said=$("$(conda_client)" create -y -p "$1" --override-channels -c conda-forge "${@:2}" 2>&1) && return
  tail -n 30 <<<"$said" >&2
  return 1
}

use_conda() {
  local list=toolchain/conda-forge.txt
  if ! cmp -s $list "$conda_toolchain/installed.txt"; then
    if ! conda_client >/dev/null; then
      echo "dev: the toolchain from conda-forge needs micromamba, mamba or conda on the PATH" >&2
      exit 1
    fi
    echo "dev: installing the toolchain from conda-forge in build/conda-toolchain"
    rm -rf "$conda_toolchain"
    conda_create "$conda_toolchain" --file $list
    cp $list "$conda_toolchain/installed.txt"
  fi
  # The system's g++, which nvcc calls, would take these. clang calls them by their long names.
  rm -f "$conda_toolchain"/bin/{as,ld}
  export PATH=$conda_toolchain/bin:$PATH GRIDTEST_CLANG=$conda_toolchain/bin/clang++-22
  # shellcheck disable=SC2034
  GRIDTEST_TOOLCHAIN=conda python=$conda_toolchain/bin/python3
}

# Once conda's toolchain is there, it stays in use unless GRIDTEST_TOOLCHAIN says otherwise.
[[ -n ${GRIDTEST_TOOLCHAIN-} || ! -e $conda_toolchain/installed.txt ]] || GRIDTEST_TOOLCHAIN=conda
: "${GRIDTEST_TOOLCHAIN:=auto}"

# Sees to what the build needs, and to the entries that are given.
need() {
  case $GRIDTEST_TOOLCHAIN in
  conda) use_conda ;;
  apt) need_apt "${build_needs[@]}" "$@" ;;
  auto)
    install_all "${build_needs[@]}" "$@" && return
    echo "dev: apt cannot install ${lacking[*]} here"
    use_conda
    ;;
  *) echo "dev: GRIDTEST_TOOLCHAIN must be auto, apt or conda" >&2 && exit 2 ;;
  esac
}
