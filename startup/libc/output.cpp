// Output to streams. Nothing is buffered here: the host formats, and keeps lines whole.
#include "startup/rpc/port.h"

#include <stdio.h>
#include <string.h>

using namespace gridtest::startup;

namespace {

/// Picks among three opcodes in a row: for stdout, for stderr, and for any handle.
Opcode opcode_for(FILE *file, Opcode first) {
  const uint32_t offset = file == stdout ? 0 : file == stderr ? 1 : 2;
  return static_cast<Opcode>(static_cast<uint32_t>(first) + offset);
}

[[gnu::noinline]] uint64_t write_once(Opcode opcode, FILE *file, const void *data, uint64_t size) {
  uint64_t written = 0;
  converse(opcode, [&](Port &port) {
    if (opcode == Opcode::Write)
      port.send(reinterpret_cast<uint64_t>(file));
    port.send_stream(data, size);
    written = port.receive().words[0];
  });
  return written;
}

size_t write_all(FILE *file, const char *data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const size_t part =
        __builtin_elementwise_min(uint64_t{size - done}, gridtest::protocol::k_max_stream_bytes);
    const uint64_t written =
        write_once(opcode_for(file, Opcode::WriteStdout), file, data + done, part);
    if (written != part)
      return written < part ? done + written : done;
    done += part;
  }
  return done;
}

size_t bytes_to_print(const char *text, uint64_t tagged_limit) {
  const uint64_t limit = tagged_limit ^ gridtest::protocol::k_string_limit_tag;
  return limit <= INT32_MAX ? strnlen(text, limit) : strlen(text) + 1;
}

} // namespace

[[gnu::noinline]] int vfprintf(FILE *file, const char *format, va_list arguments) {
  constexpr Opcode k_first = k_amdgpu ? Opcode::PrintfStdoutPacked : Opcode::PrintfStdout;
  int result = 0;
  converse(opcode_for(file, k_first), [&](Port &port) {
    if (file != stdout && file != stderr)
      port.send(reinterpret_cast<uint64_t>(file));
    port.send_stream(format, strlen(format) + 1);
    // On both targets a va_list is a pointer to the arguments, laid out one after another.
    port.send_stream(arguments, port.receive().words[0]);
    for (;;) {
      const gridtest::protocol::Slot &reply = port.receive();
      const auto *text = reinterpret_cast<const char *>(reply.words[1]);
      result = static_cast<int>(reply.words[0]);
      if (!port.lanes().ballot(text))
        break;
      port.send_stream(text, text ? bytes_to_print(text, reply.words[2]) : 0);
    }
  });
  return result;
}

int vprintf(const char *format, va_list arguments) { return vfprintf(stdout, format, arguments); }

int fprintf(FILE *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = vfprintf(file, format, arguments);
  va_end(arguments);
  return result;
}

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = vfprintf(stdout, format, arguments);
  va_end(arguments);
  return result;
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *file) {
  return size == 0 ? 0 : write_all(file, static_cast<const char *>(data), size * count) / size;
}

int fputs(const char *text, FILE *file) {
  const size_t size = strlen(text);
  return write_all(file, text, size) == size ? 0 : EOF;
}

int puts(const char *text) {
  const size_t size = strlen(text);
  if (size > gridtest::protocol::k_max_stream_bytes)
    return fputs(text, stdout) == EOF ? EOF : putchar('\n');
  return write_once(Opcode::WriteStdoutLine, stdout, text, size) >= size ? 0 : EOF;
}

int fputc(int character, FILE *file) {
  const auto byte = static_cast<unsigned char>(character);
  return fwrite(&byte, 1, 1, file) == 1 ? byte : EOF;
}

int putc(int character, FILE *file) { return fputc(character, file); }
int putchar(int character) { return fputc(character, stdout); }
