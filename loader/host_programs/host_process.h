// The supervisor's hold on a running host program, and on all that it starts.
#pragma once

#include "loader/host_programs/messages.h"
#include "loader/support/channel.h"
#include "loader/support/flags.h"

#include <list>
#include <map>

namespace gridtest::loader {

struct HostCommand {
  std::string path;
  Words words; ///< With the name that it is called by.
  std::map<std::string, std::optional<std::string>> variables; ///< To set, or to remove.
  bool hides_gpus = false;
  bool is_captured = false; ///< Otherwise it has this process's stdout and stderr.

  /// Puts `item` first in a variable that is a list with colons.
  void prepend(const std::string &variable, const std::string &item);
};

struct Message {
  MessageKind kind;
  Texts texts;
  pid_t sender;
};

/// Trust none of it.
class HostListener {
public:
  virtual ~HostListener() = default;
  /// Of stdout and stderr. All that was written before a message comes before it.
  virtual void on_output(llvm::StringRef /*text*/) {}
  /// Returns the answer, for which the sender waits.
  virtual Texts on_message(const Message &message) = 0;
};

class HostProcess {
public:
  explicit HostProcess(HostListener &listener) : listener_(listener) {}
  HostProcess(const HostProcess &) = delete;
  ~HostProcess();

  llvm::Error start(HostCommand command);
  pid_t id() const { return id_; }

  /// Serves the program until something happens, but no longer than `seconds`.
  void serve(double seconds);
  /// Set once it has ended.
  std::optional<int> wait_status() const { return wait_status_; }

  /// Has each of its simulators say where the running threads are, as findings.
  void sample_positions();
  /// For a listener: the sender gets no answer, and so stays where it is until `kill`.
  void hold() { is_held_ = true; }
  /// Kills the program if it still runs, and all that it has started.
  void kill();

private:
  struct Connection {
    Channel channel;
    pid_t sender = 0;
    bool is_watcher = false;
  };

  llvm::Error listen(HostCommand &command);
  void accept_all();
  /// Returns whether the connection is done with.
  bool attend(Connection &connection);
  void take_output();
  void reap();

  HostListener &listener_;
  pid_t id_ = 0;
  std::optional<int> wait_status_;
  Descriptor socket_, output_, ending_;
  std::list<Connection> connections_;
  std::vector<pid_t> strangers_; ///< Children that this process had before.
  unsigned samples_awaited_ = 0;
  bool is_held_ = false;
};

} // namespace gridtest::loader
