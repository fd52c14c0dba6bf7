// Records failed checks and sends reports.
//
// In a launch of one thread every failure is sent, as GoogleTest would print it. In any other, each
// check that fails takes a site in the tally, where threads count themselves. A thread sends its
// values only if it outranks all before it, and then at once, so that a later trap cannot lose
// them. Lanes that fail together are counted by one of them.
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

extern "C" {
GRIDTEST_VISIBLE Tally __gridtest_test_tally;
}

namespace {

/// A check that keeps failing says so this often, which tells the loader that the grid is not hung.
constexpr uint32_t k_progress_threads = 1 << 16;
constexpr size_t k_part_bytes = 112; ///< With its head and length, two RPC slots.

Token last_token;

#define GRIDTEST_ATOMIC(operation, place, value)                                                   \
  __scoped_atomic_fetch_##operation(&(place), value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

ReportKind kind_of(Place place) { return static_cast<ReportKind>(place >> 32 & 0xff); }
Severity severity_of(Place place) { return static_cast<Severity>(place >> 40); }

/// Sends `opening`, of at most 9 bytes, and then `bytes`.
[[gnu::noinline]] void send(Token token, Field field, __uint128_t opening, size_t opening_size,
                            const void *bytes, size_t size) {
  if (token <= k_quiet)
    return;
  struct {
    PartHead head;
    char bytes[k_part_bytes];
  } part;
  part.head = {token, k_test_version, static_cast<uint16_t>(field)};
  __builtin_memcpy(part.bytes, &opening, sizeof opening);
  size_t used = opening_size;
#pragma clang loop unroll(disable)
  for (size_t done = 0; used != 0 || done < size; used = 0) {
#pragma clang loop unroll(disable) vectorize(disable)
    while (used < k_part_bytes && done < size)
      part.bytes[used++] = static_cast<const char *>(bytes)[done++];
    __gridtest_send_message(&part, sizeof part.head + used);
  }
}

[[gnu::noinline]] size_t length_of(const char *text) {
  size_t length = 0;
#pragma clang loop unroll(disable)
  while (text && text[length] != 0)
    ++length;
  return length;
}

void send_traces(Token token) {
  for (const Trace *trace = innermost_trace(thread_slot()); trace; trace = trace->outer) {
    const Pieces &text = *trace->text;
    const TraceHead head{static_cast<uint32_t>(trace->line),
                         static_cast<uint32_t>(length_of(trace->file)), text.size};
    __gridtest_send(token, Field::Traces, &head, sizeof head);
    __gridtest_send(token, Field::Traces, trace->file, head.file_size);
    __gridtest_send(token, Field::Traces, text.heap ? text.heap : text.local, text.size);
  }
}

[[gnu::noinline]] Token open(Place place, const char *file, const char *source, uint32_t site,
                             uint32_t count, uint64_t rank, uint64_t items) {
  const Token token = GRIDTEST_ATOMIC(add, last_token, 2) + 3;
  const ReportHead head{kind_of(place),
                        severity_of(place),
                        static_cast<uint16_t>(site),
                        static_cast<uint32_t>(place),
                        static_cast<uint32_t>(__gridtest_thread_index()),
                        count,
                        rank,
                        items};
  __gridtest_send(token, Field::Head, &head, sizeof head);
  __gridtest_send(token, Field::File, file, length_of(file));
  __gridtest_send(token, Field::Source, source, length_of(source));
  if (head.severity != Severity::Note)
    send_traces(token);
  return token;
}

/// Returns `k_no_site` if the tally is full.
uint32_t find_site(uint64_t key) {
#pragma clang loop unroll(disable)
  for (uint32_t step = 0; step < k_max_sites; ++step) {
    const uint32_t index = (static_cast<uint32_t>(key >> 58) + step) % k_max_sites;
    uint64_t found = 0;
    if (__scoped_atomic_compare_exchange_n(&__gridtest_test_tally.sites[index].key, &found, key,
                                           false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                           __MEMORY_SCOPE_DEVICE) ||
        found == key)
      return index;
  }
  return k_no_site;
}

uint64_t key_of(Place place, const char *file, const char *source) {
  constexpr uint64_t k_odd = 0x9e3779b97f4a7c15;
  return ((reinterpret_cast<uintptr_t>(file) * k_odd + reinterpret_cast<uintptr_t>(source)) *
              k_odd +
          place) *
             k_odd * 2 +
         1;
}

} // namespace

[[gnu::noinline]] Token __gridtest_fail_ranked(Place place, const char *file, const char *source,
                                               uint32_t badness, uint64_t items) {
  Tally &tally = __gridtest_test_tally;
  ThreadSlot &slot = thread_slot();
  const Severity severity = severity_of(place);
  slot.test_flags |= severity == Severity::Skip    ? k_had_skip
                     : severity == Severity::Fatal ? k_had_fatal_failure | k_had_new_fatal_failure
                                                   : k_had_failure;
  if (is_only_thread()) {
    // What ends a test or a function must be heard, however much came before.
    if (tally.single_reports++ < k_max_single_reports ||
        (severity != Severity::Failure && tally.late_reports++ < k_max_single_reports))
      return open(place, file, source, k_no_site, 1, 0, items);
    ++tally.unreported;
    return k_quiet;
  }

  // Lanes that come from different checks, or that are ranked, each act alone.
  const uint64_t key = key_of(place, file, source);
  const uint64_t active = __gpu_lane_mask();
  const uint32_t lane = __gpu_lane_id();
  const uint64_t first_key = __gpu_read_first_lane_u64(active, key);
  const bool together = __gpu_ballot(active, key != first_key || items != 0) == 0;
  uint32_t index = k_no_site;
  if (!together || lane == __gpu_first_lane_id(active))
    index = find_site(key);
  if (together)
    index = __gpu_read_first_lane_u32(active, index);

  Trace *const trace = innermost_trace(slot);
  uint64_t &failed_sites = trace ? trace->failed_sites : slot.test_data;
  const uint64_t bit = index == k_no_site ? 0 : uint64_t{1} << index;
  const bool first_time = (failed_sites & bit) == 0;
  failed_sites |= bit;
  const uint64_t all_new = __gpu_ballot(active, first_time);
  const uint64_t lanes = together ? all_new : all_new & uint64_t{1} << lane;
  if (items == 0 && (!first_time || lane != __gpu_first_lane_id(lanes)))
    return k_quiet;

  const uint32_t threads = __builtin_popcountll(lanes);
  if (index == k_no_site) {
    // A skip is no failure, and so the tally may be full of skips. One report fails the test.
    if (severity == Severity::Skip || GRIDTEST_ATOMIC(add, tally.unreported, threads) != 0)
      return k_quiet;
    return open(place, file, source, k_no_site, threads, 0, items);
  }

  Site &site = tally.sites[index];
  const auto thread = static_cast<uint32_t>(__gridtest_thread_index());
  const uint32_t before = GRIDTEST_ATOMIC(add, site.count, threads);
  const uint32_t count = before + threads;
  if (threads != 0) {
    GRIDTEST_ATOMIC(or, site.lanes, lanes);
    GRIDTEST_ATOMIC(max, site.highest, thread + (63 - __builtin_clzll(lanes)) - lane);
  }
  if (items != 0)
    GRIDTEST_ATOMIC(add, site.items, items);
  const uint64_t rank = uint64_t{badness} << 32 | ~thread;
  if (GRIDTEST_ATOMIC(max, site.rank, rank) < rank)
    return open(place, file, source, index, count, rank, items);
  if (before / k_progress_threads != count / k_progress_threads)
    open(GRIDTEST_PLACE_(ReportKind::Progress, Severity::Note, 0), nullptr, nullptr, index, count,
         0, 0);
  return k_quiet;
}

Token __gridtest_fail(Place place, const char *file, const char *source) {
  return __gridtest_fail_ranked(place, file, source, 0, 0);
}

[[gnu::noinline]] Token __gridtest_fail_scalars(Place place, const char *file, const char *source,
                                                uint32_t tags, uint64_t first, uint64_t second) {
  const Token token = __gridtest_fail(place, file, source);
  if (token != k_quiet) {
    constexpr auto k_second = static_cast<Field>(static_cast<int>(Field::Operand) + 1);
    __gridtest_send_scalar(token, Field::Operand, static_cast<Tag>(tags & 0xff), first);
    __gridtest_send_scalar(token, k_second, static_cast<Tag>(tags >> 8), second);
  }
  return token;
}

Token __gridtest_note(Place place, const char *file, const char *source) {
  return open(place, file, source, k_no_site, 0, 0, 0);
}

void __gridtest_send(Token token, Field field, const void *bytes, size_t size) {
  send(token, field, 0, 0, bytes, size);
}

void __gridtest_send_scalar(Token token, Field field, Tag tag, uint64_t bits) {
  send(token, field, static_cast<uint8_t>(tag) | __uint128_t{bits} << 8, 1 + sizeof bits, nullptr,
       0);
}

void __gridtest_send_sized(Token token, Field field, Tag tag, const void *bytes, size_t size) {
  size = size < k_max_field_bytes ? size : k_max_field_bytes;
  send(token, field, static_cast<uint8_t>(tag) | size << 8, 1 + sizeof(uint32_t), bytes, size);
}

uint32_t *__gridtest_thread_flags() { return &thread_slot().test_flags; }

void __gridtest_push_trace(Trace *trace) {
  ThreadSlot &slot = thread_slot();
  trace->outer = innermost_trace(slot);
  trace->failed_sites = trace->outer ? trace->outer->failed_sites : slot.test_data;
  slot.test_data = reinterpret_cast<uintptr_t>(trace);
  slot.test_flags |= k_has_trace;
}

void __gridtest_pop_trace(Trace *trace) {
  ThreadSlot &slot = thread_slot();
  if (innermost_trace(slot) != trace) // It was made in an earlier launch.
    return;
  if (trace->outer) {
    trace->outer->failed_sites = trace->failed_sites;
    slot.test_data = reinterpret_cast<uintptr_t>(trace->outer);
  } else {
    slot.test_data = trace->failed_sites;
    slot.test_flags &= ~k_has_trace;
  }
}
