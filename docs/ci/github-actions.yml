# For a project that uses find_package(Gridtest) and keeps Gridtest's package in third_party.
name: Device tests
on: [push, pull_request]

jobs:
  simulator:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y cmake ninja-build g++ ./third_party/gridtest_*.deb
      - run: cmake -B build -G Ninja -DGRIDTEST_ARCHITECTURES="sm_75;gfx942;gfx1100"
      - run: ninja -C build
      - run: GRIDTEST_DEVICE=sim GRIDTEST_CHECK=all ctest --test-dir build -j4 --no-tests=error --output-on-failure
      - uses: actions/upload-artifact@v4
        with:
          name: images
          path: build/nvptx64-nvidia-cuda/sm_75/*_test.image

  coverage:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y cmake ninja-build g++ ./third_party/gridtest_*.deb
      - run: cmake -B covered -G Ninja -DGRIDTEST_DEVICE=sim -DGRIDTEST_COVERAGE=ON -DGRIDTEST_COVERAGE_THRESHOLD=80
      - run: ninja -C covered coverage
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: coverage
          path: covered/coverage-report

  hardware:
    # A pull request from a fork must not run code on your machine.
    if: github.event_name == 'push'
    needs: simulator
    # It has the GPU's driver and Gridtest's package, and no compiler.
    runs-on: [self-hosted, nvidia]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: images
          path: images-${{ github.run_id }}
      - run: gridtest run images-${{ github.run_id }} --device gpu --device-jobs 1 --junit report.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.xml
