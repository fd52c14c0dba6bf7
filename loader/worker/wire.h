// What a supervisor and its worker say to each other. Both are one program, so it has no version.
//
// The supervisor sends a request; the worker sends any number of events, and last a reply.
//
// Launches may be sent *ahead*, before the reply to the one before. The worker runs them as long as
// each is *quiet*: it completes, with no message and no finding. After any other launch the
// supervisor may want something else next, so the worker drops those that were sent ahead.
#pragma once

#include "loader/backends/jit.h"
#include "loader/coverage.h"
#include "loader/launch.h"
#include "loader/options.h"
#include "loader/support/io.h"

#include <cstring>

namespace gridtest::loader {

/// What a driver made of an image's PTX, so that the next worker need not ask again.
struct Compiled {
  std::string processor; ///< Empty if nothing has been compiled.
  std::string bytes;
};

struct Request {
  enum class Kind : uint8_t {
    Start,         ///< `options`, `jit` and `compiled`; `bytes` is the image, unless inherited;
                   ///< `number` is 1 if the session has had a worker before
    Launch,        ///< `launch`; `number` is 1 if it is sent ahead
    GlobalAddress, ///< `bytes` is the name
    Allocate,      ///< `size`
    Write,         ///< `bytes` to address `number`
    Read,          ///< `size` bytes at address `number`
    MarkScope,     ///< `number` is 1 if it is checked
    ReadCounters,  ///< `number` is 1 if traffic is to be counted from now on
    ListDevices,   ///< of vendor `number`, by `options`. A `NoDriver` makes the reply's number 1
  };
  Kind kind = Kind::Start;
  uint64_t number = 0;
  uint64_t size = 0;
  std::string bytes;
  Launch launch;
  Options options;
  JitRequest jit;
  Compiled compiled;
};

struct Reply {
  std::string error; ///< Empty on success.
  std::vector<uint64_t> numbers;
  std::string bytes;
  std::vector<DeviceInfo> devices;
  Compiled compiled;
  Outcome outcome;
  bool is_quiet = false;
  bool has_called = false;         ///< Whether the launch made a host call.
  std::vector<CountChange> counts; ///< For coverage.
  bool has_counts = false;         ///< Whether those are all, as of the launch's end.
};

struct Event {
  enum class Kind : uint8_t {
    Reply,   ///< `text` is an encoded `Reply`
    Note,    ///< `text`, if any, is for stderr. The worker is not stuck.
    Started, ///< The launch's time counts from here.
    Output,
    Flush, ///< Output, and the thread's unfinished line with it.
    Message,
    Finding,      ///< `text` is an encoded `Finding`
    InnerStarted, ///< `text` is an encoded `InnerLaunch`
    InnerEnded,
  };
  Kind kind = Kind::Note;
  OutputStream stream = OutputStream::Out;
  uint64_t thread = 0;
  std::string text;
};

// The fields that travel.
void fields(auto &archive, Setting &x) { archive(x.global, x.bytes); }
void fields(auto &archive, Launch &x) {
  archive(x.kernel, x.grid, x.arguments, x.shared_bytes, x.stack_bytes, x.settings,
          x.result_address, x.result_size, x.may_launch, x.opens_scope, x.closes_scope,
          x.schedule_seed);
}
void fields(auto &archive, InnerLaunch &x) { archive(x.kernel, x.grid, x.file, x.line); }
void fields(auto &archive, Compiled &x) { archive(x.processor, x.bytes); }
void fields(auto &archive, Options &x) {
  archive(x.device, x.device_index, x.driver, x.device_jobs, x.fault_delay_s, x.stack_bytes,
          x.heap_bytes, x.rpc_ports, x.max_registers, x.print_resource_usage, x.check,
          x.suppressions, x.coverage.folder, x.schedule_seed, x.image, x.arguments);
}
void fields(auto &archive, Outcome &x) {
  archive(x.ending, x.status, x.detail, x.seconds, x.result, x.file, x.line, x.inside, x.stage);
}
void fields(auto &archive, DeviceInfo &x) {
  archive(x.name, x.processor, x.features, x.id, x.driver, x.library, x.index, x.simulated);
}
void fields(auto &archive, Finding &x) { archive(x.kind, x.line, x.file, x.text); }
void fields(auto &archive, Request &x) {
  archive(x.kind, x.number, x.size, x.bytes, x.launch, x.options, x.jit, x.compiled);
}
void fields(auto &archive, Reply &x) {
  archive(x.error, x.numbers, x.bytes, x.devices, x.compiled, x.outcome, x.is_quiet, x.has_called,
          x.counts, x.has_counts);
}
void fields(auto &archive, Event &x) { archive(x.kind, x.stream, x.thread, x.text); }

/// Walks a value for both directions. `Bytes::transfer` copies raw bytes one way or the other, and
/// `Bytes::allow` vets a length before anything is allocated for it.
template <class Bytes> struct Archive : Bytes {
  void operator()(auto &...values) { (walk(values), ...); }

  template <class Value> void walk(Value &value) {
    if constexpr (requires { value.has_value(); }) { // An empty one has bytes of no meaning.
      bool has_value = value.has_value();
      walk(has_value);
      if (has_value)
        walk(value ? *value : value.emplace());
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      this->transfer(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      uint64_t size = value.size();
      walk(size);
      value.resize(this->allow(size));
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>)
        this->transfer(value.data(), value.size() * sizeof(typename Value::value_type));
      else
        for (auto &element : value)
          walk(element);
    } else {
      fields(*this, value);
    }
  }
};

struct Encoder {
  std::string bytes;
  uint64_t allow(uint64_t size) const { return size; }
  void transfer(const void *from, size_t size) {
    bytes += llvm::StringRef(static_cast<const char *>(from), size);
  }
};

struct Decoder {
  llvm::StringRef rest;
  uint64_t allow(uint64_t size) const { return std::min<uint64_t>(size, rest.size()); }
  void transfer(void *to, size_t size) {
    llvm::StringRef part = rest.take_front(size);
    std::copy(part.begin(), part.end(), static_cast<char *>(to));
    rest = rest.drop_front(part.size());
  }
};

template <class Value> std::string encode(Value value) {
  Archive<Encoder> archive;
  archive(value);
  return std::move(archive.bytes);
}

template <class Value> Value decode(llvm::StringRef bytes) {
  Value value;
  Archive<Decoder>{{bytes}}(value);
  return value;
}

} // namespace gridtest::loader
