// Runs the launches that device code asks for, on a thread of its own: the worker's first thread is
// waiting for the outer kernel, and the one that serves host calls must never wait.
#pragma once

#include "gridtest/protocol/inner_launches.h"
#include "loader/options.h"
#include "loader/worker/program.h"

#include <condition_variable>
#include <functional>
#include <thread>

namespace gridtest::loader {

/// Its user's mutex guards it, and is held in every call and callback.
class InnerLauncher {
public:
  struct Callbacks {
    std::function<void(const InnerLaunch &)> started;
    /// Must not return if the launch has done damage.
    std::function<void(const Outcome &)> ended;
    std::function<void()> has_result;
  };

  InnerLauncher(Program &program, uint64_t stack_bytes, std::mutex &mutex, Callbacks callbacks);
  /// Without the mutex.
  ~InnerLauncher();

  /// Does all that may wait for the device, before any outer launch.
  llvm::Error set_up();
  std::vector<std::string> kernels() const;

  /// False if the request makes no sense.
  bool begin(llvm::StringRef request, const Launch &outer);
  /// Nothing until the launch has ended; then why it was refused, or an empty text.
  std::optional<std::string> take_result();
  /// Null unless one is on the device.
  const InnerLaunch *running() const { return is_running_ ? &current_.asked : nullptr; }

private:
  struct Launchable {
    std::string name;
    bool uses_slots;
  };
  struct Job {
    InnerLaunch asked;
    Launch launch;
    uint64_t slots_to_clear = 0;
  };

  bool read_request(llvm::StringRef request, protocol::InnerLaunchHead &head);
  std::string refusal(const protocol::InnerLaunchHead &head, const Launch &outer);
  void refuse(const std::string &why);
  void work();
  void run_job(std::unique_lock<std::mutex> &lock);

  Program &program_;
  uint64_t stack_bytes_;
  std::mutex &mutex_;
  Callbacks callbacks_;
  std::vector<Launchable> launchable_;

  Job current_;
  bool is_asked_ = false; ///< From `begin` until its result is taken.
  bool has_job_ = false, is_running_ = false, is_stopping_ = false;
  std::optional<std::string> result_;
  /// Whether two kernels run at once is not known until one has been tried.
  enum class Overlap : uint8_t { Untried, Trying, Works, Fails } overlap_ = Overlap::Untried;
  double tried_at_ = 0;
  std::condition_variable changed_;
  std::thread thread_;
};

} // namespace gridtest::loader
