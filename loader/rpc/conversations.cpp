// One coroutine for each shape of conversation in gridtest/protocol/rpc.h.
#include "loader/rpc/conversations.h"

#include "loader/rpc/printf.h"
#include "loader/support/error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {
namespace {

using protocol::Opcode;
using protocol::StandardStream;

constexpr auto k_stdout = static_cast<uint64_t>(StandardStream::Out);
constexpr auto k_stderr = static_cast<uint64_t>(StandardStream::Error);
constexpr auto k_call_failed = static_cast<uint64_t>(EOF);

/// The console is the supervisor's, so it has no FILE here.
std::optional<OutputStream> console(uint64_t handle) {
  if ((handle & 3) == k_stdout)
    return OutputStream::Out;
  if ((handle & 3) == k_stderr)
    return OutputStream::Error;
  return std::nullopt;
}

class Conversation {
public:
  Conversation(Port &port, Services &services)
      : port_(port), lanes_(port.lanes()), services_(services),
        opcode_(static_cast<Opcode>(port.header().opcode)), handles_(lanes_.size(), k_stdout) {}

  Task nothing() { return port_.receive(); }

  Task end_program() {
    co_await port_.receive();
    co_await port_.send();
    co_await port_.receive();
    if (opcode_ == Opcode::Abort)
      co_await port_.stop({.ending = Ending::Aborted, .detail = "called abort"});
    auto status = static_cast<int32_t>(lanes_.front().slot.words[0]);
    co_await port_.stop({.ending = Ending::Exited,
                         .status = status,
                         .detail = "called exit(" + std::to_string(status) + ")"});
  }

  Task write() {
    co_await receive_destination(Opcode::WriteStderr, Opcode::Write);
    co_await port_.receive_stream();
    for (auto [lane, handle] : llvm::zip(lanes_, handles_)) {
      if (opcode_ == Opcode::WriteStdoutLine)
        lane.stream += '\n';
      lane.slot.words[0] = put(lane, handle, lane.stream);
    }
    co_await port_.send();
  }

  Task print() {
    bool packed = opcode_ >= Opcode::PrintfStdoutPacked;
    co_await (packed ? receive_destination(Opcode::PrintfStderrPacked, Opcode::PrintfPacked)
                     : receive_destination(Opcode::PrintfStderr, Opcode::Printf));
    co_await port_.receive_stream();
    std::vector<PrintfCall> calls;
    calls.reserve(lanes_.size());
    for (Lane &lane : lanes_)
      lane.slot.words[0] =
          calls.emplace_back(lane.stream, packed, services_.is_llvm_libc).argument_bytes();
    co_await port_.send();
    co_await port_.receive_stream();
    for (auto [lane, call] : llvm::zip(lanes_, calls))
      call.set_arguments(lane.stream);
    while (llvm::any_of(calls, [](const PrintfCall &call) { return call.next_string(); })) {
      for (auto [lane, call] : llvm::zip(lanes_, calls))
        lane.slot = {{0, call.next_string(), call.next_string_limit()}};
      co_await port_.send();
      co_await port_.receive_stream();
      for (auto [lane, call] : llvm::zip(lanes_, calls))
        call.set_next_string(lane.stream);
    }
    for (auto [lane, call, handle] : llvm::zip(lanes_, calls, handles_)) {
      std::optional<std::string> text = call.text();
      if (!text)
        co_await port_.reject("a printf whose text is over the limit of 1 MiB");
      lane.slot = {{put(lane, handle, *text) == text->size() ? text->size() : k_call_failed}};
    }
    co_await port_.send();
  }

  Task read() {
    co_await receive_handles(1);
    services_.sink.commit(); // A prompt must appear before the wait for its answer.
    for (auto [lane, handle] : llvm::zip(lanes_, handles_)) {
      uint64_t size = lane.slot.words[0];
      if (size > protocol::k_max_stream_bytes)
        co_await port_.reject("a read of " + std::to_string(size) +
                              " bytes, over the limit of 1 MiB");
      std::FILE *file = services_.files.find(handle);
      if (file && opcode_ == Opcode::Read) {
        lane.stream.resize(size);
        lane.stream.resize(std::fread(lane.stream.data(), 1, size, file));
      } else if (file && size > 0) {
        lane.stream = get_line(file, size);
      }
    }
    co_await port_.send_stream();
    if (opcode_ == Opcode::ReadLine)
      co_return;
    for (Lane &lane : lanes_)
      lane.slot.words[0] = lane.stream.size();
    co_await port_.send();
  }

  Task open() {
    co_await port_.receive_stream();
    co_await port_.receive();
    for (Lane &lane : lanes_) {
      llvm::StringRef mode(reinterpret_cast<char *>(lane.slot.words), sizeof lane.slot);
      lane.slot.words[0] = services_.allow_files ? services_.files.open(lane.stream, mode) : 0;
    }
    co_await port_.send();
  }

  /// The calls that take a handle and answer with one number.
  Task control() {
    co_await receive_handles(opcode_ == Opcode::Unget ? 1 : 0);
    for (auto [lane, handle] : llvm::zip(lanes_, handles_))
      lane.slot.words[0] = console(handle) || handle == 0 ? control_console(lane, handle)
                                                          : control_file(lane, handle);
    co_await port_.send();
  }

  Task change_path() {
    co_await port_.receive_stream();
    std::vector<Lane> first = lanes_;
    if (opcode_ == Opcode::Rename)
      co_await port_.receive_stream();
    for (auto [lane, old] : llvm::zip(lanes_, first)) {
      const char *path = old.stream.c_str();
      lane.slot.words[0] = !services_.allow_files      ? EOF
                           : opcode_ == Opcode::Rename ? std::rename(path, lane.stream.c_str())
                                                       : std::remove(path);
    }
    co_await port_.send();
  }

  Task allocate() {
    co_await port_.receive();
    for (Lane &lane : lanes_) {
      const uint64_t size = lane.slot.words[0];
      lane.slot.words[0] = services_.arena.allocate(size);
      if (size != 0 && lane.slot.words[0] == 0 &&
          !std::exchange(services_.has_told_of_full_arena, true))
        put(lane, k_stderr,
            note_line("the heap has no room for " + std::to_string(size) +
                      " bytes; --heap-size gives more"));
    }
    co_await port_.send();
  }

  /// In a script, 'r' receives a count and 's' sends it back one higher than it last was.
  Task count(llvm::StringRef script) {
    for (const char step : script) {
      for (Lane &lane : lanes_)
        lane.slot.words[0] += step == 's' ? 1 : 0;
      co_await (step == 's' ? port_.send() : port_.receive());
    }
  }

  Task test_increment() { return count("rs"); }

  Task test_interface() {
    co_await port_.receive();
    const bool ends_by_receiving = lanes_.back().slot.words[0] != 0;
    co_await count(ends_by_receiving ? "rsrsrrssr" : "rsrsrrsss");
  }

  Task test_stream() {
    co_await port_.receive_stream();
    co_await port_.send_stream();
  }

  Task deallocate() {
    co_await port_.receive();
    for (Lane &lane : lanes_)
      if (!services_.arena.free(lane.slot.words[0]))
        co_await port_.reject("a free of memory that the host has not allocated");
  }

  Task refuse() {
    co_await port_.reject(opcode_ == Opcode::System ? "'system', which Gridtest refuses"
                                                    : "'rpc_host_call', which Gridtest refuses");
  }

  Task message() {
    co_await port_.receive_stream();
    for (const Lane &lane : lanes_)
      services_.sink.message(lane.stream);
    services_.sink.commit();
    co_await port_.send();
  }

  Task launch() {
    co_await port_.receive_stream();
    if (lanes_.size() != 1 || !services_.sink.begin_launch(lanes_.front().stream))
      co_await port_.reject("a launch that makes no sense");
    std::optional<std::string> refusal;
    while (!(refusal = services_.sink.take_launch_result()))
      co_await port_.rest();
    lanes_.front().stream = *refusal;
    co_await port_.send_stream();
  }

private:
  /// Receives a slot and checks the handle in its given word.
  Task receive_handles(size_t word) {
    co_await port_.receive();
    for (auto [lane, handle] : llvm::zip(lanes_, handles_)) {
      handle = lane.slot.words[word];
      if (console(handle) || (handle == 0 && opcode_ == Opcode::Flush))
        continue;
      if (!services_.allow_files || !services_.files.find(handle))
        co_await port_.reject("file handle 0x" + llvm::utohexstr(handle) + " is not open");
    }
  }

  Task receive_destination(Opcode to_stderr, Opcode to_handle) {
    if (opcode_ == to_stderr)
      llvm::fill(handles_, k_stderr);
    if (opcode_ == to_handle)
      co_await receive_handles(0);
  }

  size_t put(const Lane &lane, uint64_t handle, llvm::StringRef text) {
    if (std::optional<OutputStream> stream = console(handle)) {
      services_.sink.output(*stream, lane.thread, text, false);
      return text.size();
    }
    // Another thread may have closed it since it was checked.
    std::FILE *file = services_.files.find(handle);
    return file ? std::fwrite(text.data(), 1, text.size(), file) : 0;
  }

  /// As `fgets`, whose result would not tell how many bytes follow a NUL in the line.
  static std::string get_line(std::FILE *file, size_t size) {
    std::string line;
    for (int c = 0; line.size() + 1 < size && c != '\n' && (c = std::getc(file)) != EOF;)
      line += static_cast<char>(c);
    return line.empty() && size > 1 ? line : line + '\0';
  }

  int64_t control_console(const Lane &lane, uint64_t handle) {
    if (opcode_ == Opcode::Seek || opcode_ == Opcode::Tell || opcode_ == Opcode::Unget)
      return EOF;
    if (opcode_ == Opcode::Flush || opcode_ == Opcode::Close)
      for (OutputStream stream : {OutputStream::Out, OutputStream::Error})
        if (handle == 0 || console(handle) == stream)
          services_.sink.output(stream, lane.thread, "", true);
    return handle == 0 ? services_.files.flush_all() : 0;
  }

  int64_t control_file(const Lane &lane, uint64_t handle) {
    std::FILE *file = services_.files.find(handle);
    if (!file)
      return EOF;
    const uint64_t *words = lane.slot.words;
    switch (opcode_) {
    case Opcode::Close: return services_.files.close(handle);
    case Opcode::Eof: return std::feof(file);
    case Opcode::Error: return std::ferror(file);
    case Opcode::Seek:
      return std::fseek(file, static_cast<long>(words[1]), static_cast<int>(words[2]));
    case Opcode::Tell: return std::ftell(file);
    case Opcode::Flush: return std::fflush(file);
    case Opcode::Unget: return std::ungetc(static_cast<int>(words[0]), file);
    default: std::clearerr(file); return 0;
    }
  }

  Port &port_;
  std::vector<Lane> &lanes_;
  Services &services_;
  Opcode opcode_;
  std::vector<uint64_t> handles_; ///< One for each lane.
};

struct Handler {
  Opcode first, last;
  Task (Conversation::*run)();
};

constexpr Handler k_handlers[] = {
    {Opcode::Nothing, Opcode::Nothing, &Conversation::nothing},
    {Opcode::Exit, Opcode::Exit, &Conversation::end_program},
    {Opcode::WriteStdout, Opcode::WriteStdoutLine, &Conversation::write},
    {Opcode::Read, Opcode::ReadLine, &Conversation::read},
    {Opcode::Open, Opcode::Open, &Conversation::open},
    {Opcode::Close, Opcode::Close, &Conversation::control},
    {Opcode::Malloc, Opcode::Malloc, &Conversation::allocate},
    {Opcode::Free, Opcode::Free, &Conversation::deallocate},
    {Opcode::HostCall, Opcode::HostCall, &Conversation::refuse},
    {Opcode::Abort, Opcode::Abort, &Conversation::end_program},
    {Opcode::Eof, Opcode::Unget, &Conversation::control},
    {Opcode::PrintfStdout, Opcode::PrintfPacked, &Conversation::print},
    {Opcode::Remove, Opcode::Rename, &Conversation::change_path},
    {Opcode::System, Opcode::System, &Conversation::refuse},
    {Opcode::TestIncrement, Opcode::TestIncrement, &Conversation::test_increment},
    {Opcode::TestInterface, Opcode::TestInterface, &Conversation::test_interface},
    {Opcode::TestStream, Opcode::TestStream, &Conversation::test_stream},
    {Opcode::Message, Opcode::Message, &Conversation::message},
    {Opcode::Launch, Opcode::Launch, &Conversation::launch},
};

} // namespace

Task converse(Port &port, Services &services) {
  const protocol::PortHeader &header = port.header();
  if (port.lanes().empty())
    co_await port.reject("its lane mask is 0x" + llvm::utohexstr(header.lane_mask));
  Opcode opcode{header.opcode};
  if (const uint32_t test = header.opcode - protocol::k_older_test_increment; test < 3)
    opcode = Opcode{static_cast<uint32_t>(Opcode::TestIncrement) + test};
  const Handler *handler = llvm::find_if(
      k_handlers, [&](const Handler &row) { return row.first <= opcode && opcode <= row.last; });
  if (handler == std::end(k_handlers))
    co_await port.reject("opcode 0x" + llvm::utohexstr(header.opcode) + " is not known");
  Conversation conversation(port, services);
  co_await (conversation.*handler->run)();
}

} // namespace gridtest::loader
