// The coroutine type of a conversation, and of its steps.
#pragma once

#include <coroutine>
#include <cstdlib>
#include <utility>

namespace gridtest::loader {

/// Starts when it is awaited or resumed. Destroying it ends the steps that it was waiting for.
class [[nodiscard]] Task {
public:
  struct promise_type {
    std::coroutine_handle<> caller = std::noop_coroutine();

    struct Return : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Return final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  Task() = default;
  Task(Task &&other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task &operator=(Task &&other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_)
      handle_.destroy();
  }

  Handle handle() const { return handle_; }

  bool await_ready() const { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) const {
    handle_.promise().caller = caller;
    return handle_;
  }
  void await_resume() const {}

private:
  explicit Task(Handle handle) : handle_(handle) {}
  Handle handle_;
};

} // namespace gridtest::loader
