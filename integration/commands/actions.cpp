// Does to its loader whatever its argument names.
#include <gridtest/protocol/rpc.h>

#include <gpuintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" gridtest::protocol::RpcClient __llvm_rpc_client;

namespace {

using namespace gridtest::protocol;

int times_run;
volatile bool forever = true;

/// Opens the last port by hand, for a write of `length` bytes.
void post_write(uint32_t opcode, uint64_t length) {
  const RpcClient &client = __llvm_rpc_client;
  uint32_t port = client.port_count - 1;
  reinterpret_cast<PortHeader *>(client.headers)[port] = {1, opcode, 0};
  reinterpret_cast<Slot *>(client.slots)[port * __gpu_num_lanes()].words[0] = length;
  __atomic_store_n(reinterpret_cast<uint32_t *>(client.device_words) + port, 1, __ATOMIC_RELEASE);
}

} // namespace

int main(int argc, char **argv) {
  auto asked = [&](const char *action) { return argc > 1 && strcmp(argv[1], action) == 0; };
  constexpr auto k_write = static_cast<uint32_t>(Opcode::WriteStdout);
  if (asked("fresh"))
    return ++times_run != 1 || !malloc(40 << 20);
  if (asked("flaky"))
    return !fopen(argv[2], "r") && fopen(argv[2], "w");

  printf("line of thread %u\n", __gpu_thread_id(0));
  if (asked("hold"))
    getchar();
  if (asked("trap")) {
    __gpu_sync_threads();
    __builtin_trap();
  }
  if (asked("hang")) {
    printf("unfinished");
    while (forever) {
    }
  }
  while (asked("flood"))
    puts("more");
  if (asked("scribble"))
    memset(reinterpret_cast<void *>(__llvm_rpc_client.host_words), 0xa5, 4096);
  if (asked("opcode"))
    post_write(12345, 0);
  if (asked("length"))
    post_write(k_write, ~uint64_t{0});
  if (asked("unfinished"))
    post_write(k_write, 1000);
  if (asked("handle"))
    fclose(reinterpret_cast<FILE *>(0x1000));
  return 0;
}
