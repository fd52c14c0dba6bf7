// Ids, barriers, shuffles, atomics and local statics on a whole grid. The threads check what they
// can see, and a destructor checks the totals against closed forms.
#include <assert.h>
#include <gpuintrin.h>
#include <gridtest/device.h>
#include <stdio.h>
#include <string.h>

namespace {

constexpr unsigned k_max_threads = 4096;

unsigned add(unsigned &total, unsigned amount) {
  return __atomic_fetch_add(&total, amount, __ATOMIC_RELAXED);
}

unsigned block_size() {
  return __gpu_num_threads_x() * __gpu_num_threads_y() * __gpu_num_threads_z();
}
unsigned own_index() { return static_cast<unsigned>(__gridtest_thread_index()); }

unsigned arrivals;
void (*verify)();

/// The grid is 3x2x4 blocks of 5x7x3 threads, which no wave size divides.
unsigned visits[4][2][3][3][7][5];

void ids() {
  assert(__gpu_num_blocks_x() == 3 && __gpu_num_blocks_y() == 2 && __gpu_num_blocks_z() == 4);
  assert(__gpu_num_threads_x() == 5 && __gpu_num_threads_y() == 7 && __gpu_num_threads_z() == 3);
  unsigned &own = visits[__gpu_block_id_z()][__gpu_block_id_y()][__gpu_block_id_x()]
                        [__gpu_thread_id_z()][__gpu_thread_id_y()][__gpu_thread_id_x()];
  add(own, 1);
  assert(reinterpret_cast<char *>(&own) - reinterpret_cast<char *>(visits) ==
         4 * long{own_index()});
  assert(__gpu_lane_id() == own_index() % block_size() % __gpu_num_lanes());
}

void verify_ids() {
  constexpr size_t k_bytes = sizeof visits;
  for (size_t offset = 0; offset < k_bytes; offset += sizeof(unsigned)) {
    unsigned count = 0;
    memcpy(&count, reinterpret_cast<const char *>(visits) + offset, sizeof count);
    assert(count == 1);
  }
}

[[clang::loader_uninitialized]] __gpu_local unsigned ring[256];

/// Passes values round the block, a step each round, so that each round needs the one before.
void barriers() {
  const unsigned size = block_size();
  const unsigned self = own_index() % size;
  unsigned held = own_index();
  for (unsigned round = 1; round <= 5; ++round) {
    ring[self] = held;
    __gridtest_barrier();
    held = ring[(self + 67) % size];
    __gridtest_barrier();
    assert(held == own_index() - self + (self + 67 * round) % size);
  }
}

void shuffles() {
  const unsigned lanes = __gpu_num_lanes();
  const unsigned lane = __gpu_lane_id();
  const uint64_t all = ~0ULL >> (64 - lanes);
  const unsigned first = own_index() - lane;
  assert(__gpu_read_first_lane_u32(all, own_index()) == first);
  assert(__gpu_shuffle_idx_u32(all, lanes - 1 - lane, own_index(), lanes) ==
         first + lanes - 1 - lane);
  assert(__gpu_shuffle_idx_u64(all, lane ^ 5, uint64_t{lane} << 40 | 7, lanes) ==
         (uint64_t{lane ^ 5} << 40 | 7));
  assert(__gpu_ballot(all, lane % 4 == 1) == (0x2222222222222222 & all));
  assert(__gpu_lane_sum_u32(all, lane) == lanes * (lanes - 1) / 2);
  assert(__gpu_lane_scan_u32(all, lane) == lane * (lane + 1) / 2);
  const uint64_t odd = __gpu_ballot(all, lane % 2 != 0);
  if (lane % 2 != 0)
    assert(__gpu_read_first_lane_u32(odd, lane) == 1);
}

struct {
  unsigned sum, highest, bits, by_exchange, tickets[k_max_threads], next_ticket;
  unsigned long long wide;
  float real;
} totals;

void atomics() {
  const unsigned self = own_index();
  add(totals.sum, self);
  add(totals.tickets[add(totals.next_ticket, 1)], 1);
  __atomic_fetch_max(&totals.highest, self, __ATOMIC_RELAXED);
  __atomic_fetch_or(&totals.bits, 1U << self % 31, __ATOMIC_RELAXED);
  __atomic_fetch_add(&totals.wide, 1ULL << 31, __ATOMIC_RELAXED);
  __atomic_fetch_add(&totals.real, 0.5F, __ATOMIC_RELAXED);
  unsigned seen = 0;
  while (!__atomic_compare_exchange_n(&totals.by_exchange, &seen, seen + 3, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

void verify_atomics() {
  assert(totals.sum == arrivals * (arrivals - 1) / 2 && totals.highest == arrivals - 1);
  assert(totals.bits == 0x7fffffff && totals.by_exchange == 3 * arrivals);
  assert(totals.wide == (1ULL << 31) * arrivals &&
         totals.real == 0.5F * static_cast<float>(arrivals));
  for (unsigned ticket = 0; ticket < arrivals; ++ticket)
    assert(totals.tickets[ticket] == 1);
}

unsigned initialisations;

/// The call to the host makes the initialiser slow, so that the other threads do have to wait.
template <int Value> int slow_static() {
  static const int value = (add(initialisations, 1), fflush(stdout), Value);
  return value;
}

void statics() {
  assert(slow_static<11>() == 11);
  assert(own_index() % 3 == 0 ? slow_static<22>() == 22 : slow_static<33>() == 33);
}

void verify_statics() { assert(initialisations == 3); }

struct Case {
  const char *name;
  void (*run)();
  void (*verify)();
};

constexpr Case k_cases[] = {{"ids", ids, verify_ids},
                            {"barriers", barriers, nullptr},
                            {"shuffles", shuffles, nullptr},
                            {"atomics", atomics, verify_atomics},
                            {"statics", statics, verify_statics}};

[[gnu::destructor]] void report() {
  if (verify)
    verify();
  printf("%u threads arrived\n", arrivals);
}

} // namespace

int main(int /*argc*/, char **argv) {
  for (const Case &chosen : k_cases) {
    if (strcmp(chosen.name, argv[1]) != 0)
      continue;
    chosen.run();
    if (add(arrivals, 1) == 0)
      verify = chosen.verify;
  }
  return 0;
}
