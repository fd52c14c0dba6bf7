// The wire format of host calls: LLVM libc's (from release 20), with our opcodes beside its own.
//
// Host and device share one zeroed block of host memory, divided into ports. A port has two
// words, one written only by the host and one only by the device, a header, and a slot for each
// lane. The header and slots belong to the device while the two words are equal, and to the host
// otherwise. A side hands them over with a system-scope release and a flip of its own word
// between 0 and 1, and takes them with an acquire.
//
// The device sends first, and each send meets one receive. A receive straight after a receive
// first hands the slots back, and so does a host that ends a conversation while holding them.
// A stream is a slot with a length and 56 bytes, then whole slots until the longest lane is done.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace gridtest::protocol {

inline constexpr char k_rpc_client_symbol[] = "__llvm_rpc_client";
inline constexpr uint32_t k_max_ports = 4096;

struct Slot {
  uint64_t words[8];
};
static_assert(sizeof(Slot) == 64);

struct PortHeader {
  uint64_t lane_mask;
  uint32_t opcode;
  /// Padding to LLVM, whose clients leave it 0. Ours write 1 + the warp's index in the grid, so
  /// that the host can keep each thread's unfinished line apart from the others'.
  uint32_t warp;
};
static_assert(sizeof(PortHeader) == 16);

/// The device global that the host fills before any launch. Its pointers are device addresses.
struct RpcClient {
  uint32_t port_count;
  uint64_t host_words;
  uint64_t device_words;
  uint64_t headers;
  uint64_t slots; ///< Port p, lane l has slot p * lanes + l.
  uint32_t locks[k_max_ports / 32];
};
static_assert(sizeof(RpcClient) == 552);

/// After release 22 the client has a pointer to a doorbell after its count, and may have more
/// locks. A doorbell that is zeroed is never rung.
inline constexpr size_t k_doorbell_bytes = 64;
constexpr size_t doorbell_client_size(size_t max_ports) {
  return offsetof(RpcClient, locks) + sizeof(uint64_t) + max_ports / 8;
}
inline constexpr size_t k_doorbell_client_sizes[] = {doorbell_client_size(4096),
                                                     doorbell_client_size(16384)};

/// Offsets in the shared block.
struct RpcLayout {
  uint32_t ports;
  uint32_t lanes;

  constexpr size_t host_words() const { return 0; }
  constexpr size_t device_words() const { return size_t{4} * ports; }
  constexpr size_t headers() const { return size_t{8} * ports; }
  constexpr size_t slots() const { return headers() + sizeof(PortHeader) * ports; }
  constexpr size_t size() const { return slots() + sizeof(Slot) * ports * lanes; }
};

/// A file handle whose low two bits are one of these means that stream.
enum class StandardStream : uint64_t { In = 1, Out = 2, Error = 3 };

/// In the comments, "slot" is one send by the device and "reply" one by the host.
enum class Opcode : uint32_t {
  Nothing = 0x63000000, ///< slot
  Exit,                 ///< slot; reply; slot with the status
  WriteStdout,          ///< stream; reply with the bytes written
  WriteStderr,
  Write, ///< slot with the handle; then as WriteStdout
  WriteStdoutLine,
  Read,     ///< slot with size and handle; stream back; reply with the bytes read
  ReadLine, ///< slot with size and handle; stream back, with its NUL, or empty at the end
  Open,     ///< stream of the path with its NUL; slot with the mode; reply with a handle or 0
  Close,    ///< slot with the handle; reply
  Malloc,
  Free,
  HostCall,
  Abort, ///< as Exit, without a status
  Eof,   ///< as Close
  Error,
  ClearError,
  Seek, ///< slot with handle, offset and origin; reply
  Tell,
  Flush,
  Unget, ///< slot with character and handle; reply
  /// For a handle, first a slot with it. Then a stream of the format with its NUL; a reply with
  /// the bytes of arguments wanted; a stream of those. For each non-null %s, last one first, a
  /// reply with the pointer in word 1 and a stream of the string; see `k_string_limit_tag`. The
  /// last reply has the result in word 0 and zero in word 1.
  PrintfStdout,
  PrintfStderr,
  Printf,
  PrintfStdoutPacked, ///< The same three, with arguments aligned to 4 bytes as on AMDGCN.
  PrintfStderrPacked,
  PrintfPacked,
  Remove, ///< stream of the path with its NUL; reply
  Rename, ///< two such streams; reply
  System,

  // For LLVM's tests of the protocol itself. A reply is the last count plus one.
  TestIncrement = 0x63008000, ///< slot; reply
  /// slot, not 0 if the device is to speak last; then slot, reply, slot, reply, two slots, two
  /// replies, and a slot or a reply
  TestInterface,
  TestStream, ///< stream; the same stream back

  // Ours are 'g', a version, and a number.
  /// stream; reply, once the supervisor is sure to get it. Carries the test library's records.
  Message = 0x67010000,
  Launch, ///< stream; stream back. See inner_launches.h.
};
static_assert(static_cast<uint32_t>(Opcode::System) == 0x63000000 + 29);

/// In LLVM 20 and 21, the three test opcodes start here.
inline constexpr uint32_t k_older_test_increment = 0x8001;

/// A %s with a precision needs no terminator. Our host then puts this, plus the precision, in word
/// 2 of its request for the string. LLVM's host leaves that word as it was, and its client ignores
/// it.
inline constexpr uint64_t k_string_limit_tag = uint64_t{0x9d67ff01} << 32;

/// The most that one lane may send in one stream, or ask for in one read.
inline constexpr uint64_t k_max_stream_bytes = uint64_t{1} << 20;

} // namespace gridtest::protocol
