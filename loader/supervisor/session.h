// One image on one device, as the supervisor sees it.
//
// The driver lives in a worker process, because a GPU fault poisons a process and no call cancels
// a kernel. A session starts that worker, has it launch kernels, and enforces timeouts. When a
// launch damages the worker, the session kills it; `start` then makes a new one, in which the
// image has fresh globals and a fresh heap. The supervisor must stay single-threaded: it forks.
#pragma once

#include "loader/image/image.h"
#include "loader/launch.h"
#include "loader/options.h"
#include "loader/supervisor/worker_process.h"
#include "loader/support/signals.h"
#include "loader/worker/wire.h"

#include <deque>

namespace gridtest::loader {

/// Hears what happens during a launch, in order, on the caller's thread. Trust none of it.
class Listener {
public:
  virtual ~Listener() = default;
  /// Whole lines, but for what a thread flushes or leaves unfinished when the launch ends. An
  /// error, such as a closed pipe, ends the launch as `Broken`.
  virtual llvm::Error on_output(OutputStream stream, llvm::StringRef text) = 0;
  /// What one lane sent with `Opcode::Message`.
  virtual void on_message(llvm::StringRef /*bytes*/) {}
  /// A simulator's findings come before the launch's outcome; after a timeout they give positions.
  virtual void on_finding(const Finding &finding) = 0;
  /// The messages between these two are an inner launch's.
  virtual void on_inner_started(const InnerLaunch & /*launch*/) {}
  virtual void on_inner_ended() {}
};

class Session {
public:
  /// Opens no driver. `worker` may outlive the session and serve the next one, if undamaged.
  Session(const Image &image, const Options &options, WorkerProcess &worker);
  Session(const Session &) = delete;
  ~Session();

  /// Loads the image afresh, in a new worker if the last one was damaged, and fills the runtime's
  /// globals. Waits for a job slot. Launches nothing. Also fails when interrupted.
  llvm::Error start();
  bool alive() const;
  /// Valid once `start` has succeeded.
  const DeviceInfo &device() const { return device_; }
  /// Keeps the notice about falling back to the simulator off stderr, as a listing must.
  void silence() { silent_ = true; }
  /// Call before `start` with each block size to come, so that NVIDIA's JIT leaves it registers.
  void expect_block(uint64_t threads) {
    jit_.largest_block = std::max(jit_.largest_block, threads);
  }
  /// Call before `start` if there are many kernels and their speed does not matter.
  void compile_quickly() { jit_.is_relocatable = true; }
  WorkerProcess &worker() const { return worker_; }

  /// `_begin`, `_start` and `_end`. The status of a completed `run_main` is that of `main`.
  Outcome run_begin(double timeout_s, Listener &listener, Settings settings = {});
  Outcome run_main(const Grid &grid, double timeout_s, Listener &listener);
  Outcome run_end(int status, double timeout_s, Listener &listener, Settings settings = {});
  /// Runs any kernel, with zeroed thread slots, and waits for it. If launches have been submitted,
  /// this must be the oldest.
  Outcome launch(const Launch &launch, Listener &listener);
  /// Lets the worker begin a launch as soon as those before it have ended quietly. After one that
  /// does not, the rest are dropped and count as never submitted.
  void submit(const Launch &launch);
  size_t submitted() const { return submitted_.size(); }
  /// Kills the worker if it has launches that will not be waited for.
  void cancel_submitted();
  /// For a listener: the running launch times out `seconds` from now at the latest. A later
  /// call replaces an earlier one.
  void limit_launch(double seconds);
  void lift_limit();

  // Device memory, between launches. Blocks last until the next `start`. After an error the
  // worker may be gone.
  llvm::Expected<uint64_t> global_address(llvm::StringRef name);
  llvm::Expected<uint64_t> allocate_zeroed(uint64_t size);
  llvm::Error write(uint64_t address, llvm::StringRef bytes);
  llvm::Expected<std::string> read(uint64_t address, uint64_t size);

  /// For --coverage: what all launches so far have counted.
  llvm::Error save_counts() const { return counts_.save(options_.coverage); }

  // These do nothing on hardware.
  /// Ends the simulator's scope, with its findings going to `listener`, and begins another.
  llvm::Error mark_scope(bool checked, Listener &listener);
  /// Memory traffic is counted, which is slow, from a call with `goes_on` to one without.
  llvm::Expected<Totals> read_counters(bool goes_on);

private:
  void keep_compiled(Reply &reply);
  llvm::Expected<Reply> ask(const Request &request, Listener *listener = nullptr);
  Outcome run_compilers_kernel(const std::string &which, double timeout_s, Listener &listener);

  const Image &image_;
  Options options_;
  WorkerProcess &worker_;
  DeviceInfo device_;
  bool silent_ = false;
  bool started_ = false;
  bool fell_back_ = false;
  JitRequest jit_;
  Compiled compiled_;
  ImageCounts counts_;
  std::deque<std::string> submitted_; ///< Encoded.
  uint64_t launches_ = 0;
  uint64_t round_trips_ = 0;             ///< Requests that the worker had to wait for.
  double deadline_ = 0;                  ///< Of the running launch, on the clock of `now`.
  std::optional<double> own_deadline_;   ///< What it was before `limit_launch`.
  std::vector<uint64_t> main_arguments_; ///< argc, argv, envp and the result's address.
};

} // namespace gridtest::loader
