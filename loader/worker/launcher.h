// Runs a worker's launches, serves their host calls, and says all that the supervisor hears.
//
// One kernel is on the device at a time, but for its inner launches. A driver's error names no
// kernel, so that is what makes blame exact. The next launch is at hand when one ends.
//
// A stray store may be reported after its kernel has completed. So a reply is *held* for the fault
// delay. Meanwhile later launches may run, but none is served a host call, so that all of them can
// be run again if a fault could belong to any.
//
// Whichever thread learns that a launch has done damage sends the reply and ends the process at
// once: teardown can hang on such a device, and the death of a process frees it.
#pragma once

#include "loader/rpc/server.h"
#include "loader/support/channel.h"
#include "loader/worker/counter_reader.h"
#include "loader/worker/device_choice.h"
#include "loader/worker/inner_launcher.h"

#include <atomic>
#include <deque>

namespace gridtest::loader {

class Launcher final : RpcSink {
public:
  /// `abandoned` turns true when the supervisor gives a launch up.
  Launcher(Channel to_supervisor, const std::atomic<bool> &abandoned);

  /// Lets go of the program, before it is unloaded.
  void detach();
  /// Faults are watched for, and findings passed on, from here on.
  void watch(const OpenDriver &driver);
  llvm::Error attach(Program &program, const Options &options, bool simulated);
  /// It is large, and only a later worker needs it, so it goes with this one's last reply.
  void bequeath(Compiled compiled);

  /// Replies by itself, unless it returns an error. Its result says whether the launch was quiet.
  llvm::Expected<bool> run(Launch launch);

  void note(llvm::StringRef text);
  void reply(Reply reply);

private:
  struct Held {
    double until;
    Reply reply;
  };

  void output(OutputStream stream, uint64_t thread, llvm::StringRef text, bool flush) override;
  void message(llvm::StringRef bytes) override;
  void commit() override;
  bool begin_launch(llvm::StringRef request) override;
  std::optional<std::string> take_launch_result() override;

  llvm::Error describe(const std::string &kernel);
  llvm::Expected<std::string> prepare();
  void serve(const std::stop_token &stop);

  // These need the mutex.
  void post(Event event);
  void poll();
  void announce();
  void release_held();
  void await_held();
  void end_launch(Outcome outcome);
  std::vector<Finding> take_findings();
  void post_findings(std::vector<Finding> findings, Reply &reply);
  [[noreturn]] void end_worker(Outcome outcome);
  InnerLauncher::Callbacks inner_callbacks();

  std::mutex mutex_;
  Channel channel_;
  const std::atomic<bool> &abandoned_;
  const Driver *driver_ = nullptr;
  const protocol::Simulator *simulator_ = nullptr;

  Program *program_ = nullptr;
  Options options_;
  Compiled compiled_;
  CounterReader counters_;
  double fault_delay_s_ = 0;
  std::optional<Services> services_;
  std::optional<RpcServer> server_;
  std::optional<InnerLauncher> inner_;
  llvm::StringMap<bool> described_;

  Launch launch_;
  bool is_running_ = false, is_announced_ = false;
  bool is_unanswered_ = false; ///< The kernel has been submitted, and its reply is not yet made.
  bool has_called_ = false, has_inner_launch_ = false;
  uint64_t messages_ = 0, messages_before_inner_ = 0;
  double launched_at_ = 0, last_call_ = 0;
  std::deque<Held> held_;

  std::jthread server_thread_; ///< Last, so that it stops first.
};

} // namespace gridtest::loader
