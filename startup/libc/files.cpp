// Files and input. A FILE pointer is the host's handle, and the host keeps all of its state.
#include "startup/rpc/port.h"

#include <stdio.h>
#include <string.h>

using namespace gridtest::startup;
using gridtest::protocol::k_max_stream_bytes;

namespace {

uint64_t handle(FILE *file) { return reinterpret_cast<uint64_t>(file); }

/// A conversation of one slot and one reply.
[[gnu::noinline]] int64_t ask(Opcode opcode, uint64_t word0, uint64_t word1 = 0,
                              uint64_t word2 = 0) {
  int64_t answer = 0;
  converse(opcode, [&](Port &port) {
    port.send(word0, word1, word2);
    answer = static_cast<int64_t>(port.receive().words[0]);
  });
  return answer;
}

[[gnu::noinline]] uint64_t read_once(FILE *file, char *data, uint64_t size) {
  Port port(Lanes::active(), Opcode::Read);
  port.send(size, handle(file));
  const uint64_t stored = port.receive_stream(data, size);
  return __builtin_elementwise_min(stored, port.receive().words[0]);
}

} // namespace

[[gnu::noinline]] FILE *fopen(const char *path, const char *mode) {
  uint64_t mode_text = 0;
  for (unsigned index = 0; index < sizeof mode_text - 1 && mode[index]; ++index)
    mode_text |= uint64_t{static_cast<unsigned char>(mode[index])} << 8 * index;
  Port port(Lanes::active(), Opcode::Open);
  port.send_stream(path, strlen(path) + 1);
  port.send(mode_text);
  return reinterpret_cast<FILE *>(port.receive().words[0]);
}

[[gnu::noinline]] int remove(const char *path) {
  Port port(Lanes::active(), Opcode::Remove);
  port.send_stream(path, strlen(path) + 1);
  return static_cast<int>(port.receive().words[0]);
}

[[gnu::noinline]] int rename(const char *from, const char *to) {
  Port port(Lanes::active(), Opcode::Rename);
  port.send_stream(from, strlen(from) + 1);
  port.send_stream(to, strlen(to) + 1);
  return static_cast<int>(port.receive().words[0]);
}

[[gnu::noinline]] char *fgets(char *line, int size, FILE *file) {
  if (size <= 0)
    return nullptr;
  const uint64_t capacity = __builtin_elementwise_min(uint64_t(size), k_max_stream_bytes);
  Port port(Lanes::active(), Opcode::ReadLine);
  port.send(capacity, handle(file));
  return port.receive_stream(line, capacity) != 0 ? line : nullptr;
}

size_t fread(void *data, size_t size, size_t count, FILE *file) {
  const size_t total = size * count;
  size_t done = 0;
  while (done < total) {
    const size_t part = __builtin_elementwise_min(uint64_t{total - done}, k_max_stream_bytes);
    const uint64_t stored = read_once(file, static_cast<char *>(data) + done, part);
    done += stored;
    if (stored < part)
      break;
  }
  return size == 0 ? 0 : done / size;
}

int fgetc(FILE *file) {
  unsigned char byte = 0;
  return fread(&byte, 1, 1, file) == 1 ? byte : EOF;
}

int getc(FILE *file) { return fgetc(file); }
int getchar() { return fgetc(stdin); }
int ungetc(int character, FILE *file) { return ask(Opcode::Unget, character, handle(file)); }
int fclose(FILE *file) { return ask(Opcode::Close, handle(file)); }
int fflush(FILE *file) { return ask(Opcode::Flush, handle(file)); }
int feof(FILE *file) { return ask(Opcode::Eof, handle(file)); }
int ferror(FILE *file) { return ask(Opcode::Error, handle(file)); }
void clearerr(FILE *file) { ask(Opcode::ClearError, handle(file)); }
long ftell(FILE *file) { return ask(Opcode::Tell, handle(file)); }

int fseek(FILE *file, long offset, int origin) {
  return ask(Opcode::Seek, handle(file), offset, origin);
}

void rewind(FILE *file) {
  fseek(file, 0, SEEK_SET);
  clearerr(file);
}
