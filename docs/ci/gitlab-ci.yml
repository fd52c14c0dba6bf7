# For a project that uses find_package(Gridtest) and keeps Gridtest's package in third_party.
simulator:
  image: debian:12
  script:
    - apt-get update && apt-get install -y cmake ninja-build g++ ./third_party/gridtest_*.deb
    - cmake -B build -G Ninja -DGRIDTEST_ARCHITECTURES="sm_75;gfx942;gfx1100"
    - ninja -C build
    - GRIDTEST_DEVICE=sim GRIDTEST_CHECK=all ctest --test-dir build -j4 --no-tests=error --output-on-failure --output-junit report.xml
  artifacts:
    when: always
    paths: [build/amdgcn-amd-amdhsa/gfx942/*_test.image]
    reports:
      junit: build/report.xml

coverage:
  image: debian:12
  script:
    - apt-get update && apt-get install -y cmake ninja-build g++ ./third_party/gridtest_*.deb
    - cmake -B covered -G Ninja -DGRIDTEST_DEVICE=sim -DGRIDTEST_COVERAGE=ON -DGRIDTEST_COVERAGE_THRESHOLD=80
    - ninja -C covered coverage
  coverage: '/^Total +\d+\/\d+ +(\d+\.\d)%/'
  artifacts:
    when: always
    paths: [covered/coverage-report]

hardware:
  needs: [simulator]
  # These runners have the GPU's driver and Gridtest's package, and no compiler.
  tags: [gfx942]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  parallel: 2
  script:
    - gridtest run build/amdgcn-amd-amdhsa/gfx942 --device gpu --device-jobs 1 --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --junit report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml
