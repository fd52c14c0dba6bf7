// Records failed checks and sends reports.
//
// In a launch of one thread every failure is sent, as GoogleTest would print it. In any other, each
// check that fails takes a site in the tally, where threads count themselves. A thread sends its
// values only if it outranks all before it, and then at once, so that a later trap cannot lose
// them. Lanes that fail together are counted by one of them.
#include "gridtest/test/grid.h"
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

extern "C" {
GRIDTEST_VISIBLE Tally __gridtest_test_tally;
extern ThreadSlot *__gridtest_thread_slots;
}

namespace {

/// A check that keeps failing says so this often, which tells the loader that the grid is not hung.
constexpr uint32_t k_progress_threads = 1 << 16;
/// With more, a plain test's stack would be over what AMD's runtime keeps at hand for an MI300X.
constexpr size_t k_part_bytes = 72;

Tally &tally = __gridtest_test_tally;
Token last_token;
uint32_t flags_of_any_thread;

#define GRIDTEST_ATOMIC(operation, place, value)                                                   \
  __scoped_atomic_fetch_##operation(&(place), value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

ReportKind kind_of(Place place) { return static_cast<ReportKind>(place >> 32 & 0xff); }
Severity severity_of(Place place) { return static_cast<Severity>(place >> 40); }

uint32_t flags_for(Severity severity) {
  constexpr uint32_t k_flags_by_severity =
      k_had_failure | (k_had_fatal_failure | k_had_new_fatal_failure) << 8 | k_had_skip << 16;
  return k_flags_by_severity >> 8 * static_cast<uint32_t>(severity) & 0xff;
}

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
  GRIDTEST_ATOMIC(or, flags_of_any_thread, flags_for(severity_of(place)));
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

/// Takes a free site if the check has none. Returns `k_no_site` if the tally is full.
[[gnu::noinline]] uint32_t search_sites(uint64_t key) {
#pragma clang loop unroll(disable)
  for (uint32_t step = 0; step < k_max_sites; ++step) {
    const uint32_t index = (static_cast<uint32_t>(key >> 58) + step) % k_max_sites;
    uint64_t &held = tally.sites[index].key;
    uint64_t found = __scoped_atomic_load_n(&held, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    if ((found == 0 &&
         __scoped_atomic_compare_exchange_n(&held, &found, key, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) ||
        found == key)
      return index;
  }
  return k_no_site;
}

uint64_t key_of(Place place, const char *file, const char *source) {
  constexpr uint64_t k_odd = 0x9e3779b97f4a7c15;
  const uint64_t texts =
      reinterpret_cast<uintptr_t>(file) * k_odd + reinterpret_cast<uintptr_t>(source);
  return (texts * k_odd + place) * (2 * k_odd) | 1;
}

uint32_t site_of(Place place, const char *file, const char *source) {
  const uint64_t key = key_of(place, file, source);
  const auto home = static_cast<uint32_t>(key >> 58);
  if (__scoped_atomic_load_n(&tally.sites[home].key, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) ==
      key) [[likely]]
    return home;
  return search_sites(key);
}

/// For a launch of one thread, and for a check that has no site.
[[gnu::noinline]] Token fail_without_site(Place place, const char *file, const char *source,
                                          uint64_t items) {
  const Severity severity = severity_of(place);
  if (is_only_thread()) {
    // What ends a test or a function must be heard, however much came before.
    if (tally.single_reports++ < k_max_single_reports ||
        (severity != Severity::Failure && tally.late_reports++ < k_max_single_reports))
      return open(place, file, source, k_no_site, 1, 0, items);
    tally.unreported += severity != Severity::Skip;
    return k_quiet;
  }
  if (kind_of(place) == ReportKind::SweepShare)
    GRIDTEST_ATOMIC(add, tally.single_reports,
                    key_of(place, file, source) *
                        (__gridtest_thread_index() == 0 ? 1 - gridtest::thread_count() : 1));
  if (severity == Severity::Skip)
    GRIDTEST_ATOMIC(add, tally.late_reports, 1);
  // The tally may be full of skips and sweeps, so one report must still fail the test.
  if (severity != Severity::Skip && severity != Severity::Note &&
      GRIDTEST_ATOMIC(add, tally.unreported, 1) == 0)
    return open(place, file, source, k_no_site, 1, 0, items);
  return k_quiet;
}

/// `items` is 0 but for a ranked check. A whole grid may come through here, so the way of a thread
/// with nothing to send is kept short and free of calls.
[[gnu::always_inline]] inline Token record(Place place, const char *file, const char *source,
                                           uint32_t badness, uint64_t items, bool is_once = false) {
  // A launch with slots has fewer than 2^32 threads.
  const uint32_t block =
      (__gpu_block_id_z() * __gpu_num_blocks_y() + __gpu_block_id_y()) * __gpu_num_blocks_x() +
      __gpu_block_id_x();
  const uint32_t thread =
      ((block * __gpu_num_threads_z() + __gpu_thread_id_z()) * __gpu_num_threads_y() +
       __gpu_thread_id_y()) *
          __gpu_num_threads_x() +
      __gpu_thread_id_x();
  ThreadSlot &slot = __gridtest_thread_slots[thread];
  const uint32_t flags = slot.test_flags;
  slot.test_flags = flags | flags_for(severity_of(place));

  const uint32_t index =
      !is_once && block == 0 && is_only_thread() ? k_no_site : site_of(place, file, source);
  if (index == k_no_site) [[unlikely]]
    return fail_without_site(place, file, source, items);

  uint64_t *failed_sites = &slot.test_data;
  if (flags & k_has_trace) [[unlikely]]
    failed_sites = &reinterpret_cast<Trace *>(slot.test_data)->failed_sites;
  const uint64_t before = *failed_sites;
  *failed_sites = before | uint64_t{1} << index;
  const bool is_first_time = (before >> index & 1) == 0;

  // The lowest of the lanes that are here for the same check counts them all.
  const uint32_t lane = __gpu_lane_id();
  uint64_t lanes = uint64_t{1} << lane;
  if (items == 0) {
    if (!is_first_time)
      return k_quiet;
    const uint64_t lower = lanes - 1;
    lanes = __gpu_match_any_u32(__gpu_lane_mask(), index);
    if (lanes & lower)
      return k_quiet;
  }

  CheckTally &site = tally.sites[index];
  const uint32_t threads = is_first_time ? __builtin_popcountll(lanes) : 0;
  const uint32_t counted = GRIDTEST_ATOMIC(add, site.count, threads);
  GRIDTEST_ATOMIC(or, site.lanes, lanes);
  GRIDTEST_ATOMIC(max, site.highest, thread + (63 - __builtin_clzll(lanes)) - lane);
  if (items != 0)
    GRIDTEST_ATOMIC(add, site.items, items);
  const uint64_t rank = uint64_t{badness} << 32 | ~thread;
  if (GRIDTEST_ATOMIC(max, site.rank, rank) < rank) [[unlikely]]
    return open(place, file, source, index, counted + threads, rank, items);
  if ((counted ^ (counted + threads)) >= k_progress_threads) [[unlikely]]
    open(GRIDTEST_PLACE_(ReportKind::Progress, Severity::Note, 0), nullptr, nullptr, index,
         counted + threads, 0, 0);
  return k_quiet;
}

} // namespace

TallyLoan::TallyLoan()
    : unreported_(tally.unreported), single_reports_(tally.single_reports),
      late_reports_(tally.late_reports), last_token_(last_token) {
  tally.unreported = tally.single_reports = tally.late_reports = 0;
  flags_of_any_thread = 0;
}

uint32_t TallyLoan::end() {
  if (last_token != last_token_) {
    const Token token =
        __gridtest_note(GRIDTEST_PLACE_(ReportKind::Tally, Severity::Note, 0), nullptr, nullptr);
    __gridtest_send(token, Field::Operand, &tally, sizeof tally);
    for (CheckTally &site : tally.sites)
      site = {};
  }
  tally.unreported = unreported_;
  tally.single_reports = single_reports_;
  tally.late_reports = late_reports_;
  return flags_of_any_thread;
}

[[gnu::noinline]] Token __gridtest_fail_ranked(Place place, const char *file, const char *source,
                                               uint32_t badness, uint64_t items) {
  return record(place, file, source, badness, items);
}

[[gnu::noinline]] Token __gridtest_fail(Place place, const char *file, const char *source) {
  return record(place, file, source, 0, 0);
}

[[gnu::noinline]] Token __gridtest_fail_once(Place place, const char *file, const char *source) {
  return record(place, file, source, 0, 0, true);
}

[[gnu::noinline]] Token __gridtest_fail_scalars(Place place, const char *file, const char *source,
                                                uint32_t tags, uint64_t first, uint64_t second) {
  const Token token = record(place, file, source, 0, 0);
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
  auto &slot = *static_cast<ThreadSlot *>(__gridtest_thread_slot()); // It may never be popped.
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
