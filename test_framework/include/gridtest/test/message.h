// Texts that a test builds with `<<`: `Message`, `AssertionResult`, traces, and what follows a
// check.
#pragma once

#include <gridtest/test/printers.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

namespace internal {

using StreamManipulator = std::ostream &(*)(std::ostream &);

template <class String = std::string> String to_string(const Text &text) {
  size_t size = 0;
  const char *const rendered = text.render(size);
  return String(rendered, size);
}

} // namespace internal

class Message {
public:
  Message() {} // NOLINT(modernize-use-equals-default): as for Text
  explicit Message(const char *text) { *this << text; }

  template <class T> Message &operator<<(const T &value) {
    internal::stream(text_, value);
    return *this;
  }
  Message &operator<<(const Message &other) {
    other.text_.copy_to(text_);
    return *this;
  }
  /// For `std::endl`, whose type cannot be deduced.
  template <class = void> Message &operator<<(internal::StreamManipulator manipulator) {
    internal::stream_object(text_, manipulator);
    return *this;
  }

  template <class String = std::string> String GetString() const {
    return internal::to_string<String>(text_);
  }

  const internal::Text &text() const { return text_; }
  internal::Text &text() { return text_; }

private:
  internal::Text text_;
};

template <class Traits>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &stream,
                                             const Message &message) {
  size_t size = 0;
  return stream << message.text().render(size);
}

class AssertionResult {
public:
  template <class T, class = std::enable_if_t<!__is_same(T, AssertionResult)>>
  explicit AssertionResult(const T &success) : success_(static_cast<bool>(success)) {
    __gridtest_exact();
  }

  operator bool() const { return success_; }
  AssertionResult operator!() const {
    AssertionResult opposite = *this;
    opposite.success_ = !success_;
    return opposite;
  }

  template <class T> AssertionResult &operator<<(const T &value) {
    message_ << value;
    return *this;
  }
  template <class = void> AssertionResult &operator<<(internal::StreamManipulator manipulator) {
    message_ << manipulator;
    return *this;
  }

  const char *message() const {
    size_t size = 0;
    return message_.text().render(size);
  }
  const char *failure_message() const { return message(); }

  const internal::Text &text() const { return message_.text(); }
  internal::Text &text() { return message_.text(); }

private:
  bool success_;
  Message message_;
};

// Their marks make a user's own check exact.
inline AssertionResult AssertionSuccess() {
  __gridtest_exact();
  return AssertionResult(true);
}
inline AssertionResult AssertionFailure() {
  __gridtest_exact();
  return AssertionResult(false);
}
inline AssertionResult AssertionFailure(const Message &message) {
  return AssertionFailure() << message;
}

template <class T> std::string PrintToString(const T &value) {
  internal::Text text;
  internal::print_tersely(text, value);
  return internal::to_string(text);
}

namespace internal {

template <class T> void UniversalTersePrint(const T &value, std::ostream *stream) {
  *stream << PrintToString(value);
}
template <class T> void UniversalPrint(const T &value, std::ostream *stream) {
  Text text;
  internal::print(text, value);
  *stream << to_string(text);
}

/// As clang spells it.
template <class T> std::string GetTypeName() {
  constexpr std::string_view k_whole = __PRETTY_FUNCTION__, k_before = "[T = ";
  constexpr size_t k_start = k_whole.find(k_before) + k_before.size();
  return {k_whole.data() + k_start, k_whole.size() - k_start - 1};
}

} // namespace internal

class ScopedTrace {
public:
  template <class T>
  ScopedTrace(const char *file, int line, const T &text)
      : trace_{nullptr, 0, file, line, &message_.text().raw()} {
    message_ << text;
    __gridtest_push_trace(&trace_);
  }
  ScopedTrace(const ScopedTrace &) = delete;
  ScopedTrace &operator=(const ScopedTrace &) = delete;
  ~ScopedTrace() { __gridtest_pop_trace(&trace_); }

private:
  Message message_;
  internal::Trace trace_;
};

namespace internal {

/// Streams to one field of a report. Every failing thread evaluates the operands of `<<`, but
/// only one that is to be shown prints them.
struct Stream {
  Token token;
  Field field = Field::Streamed;

  template <class T> Stream operator<<(const T &value) const {
    if (Wire wire{token, field}; token > k_quiet)
      stream(wire, value);
    return *this;
  }
  Stream operator<<(const Message &message) const {
    if (Wire wire{token, field}; token > k_quiet)
      message.text().copy_to(wire);
    return *this;
  }
  template <class = void> Stream operator<<(StreamManipulator manipulator) const {
    if (Wire wire{token, field}; token > k_quiet)
      stream_object(wire, manipulator);
    return *this;
  }

  /// Prints the value as an operand.
  template <class T> Stream value(const T &value) const {
    if (Wire wire{token, field}; token > k_quiet)
      print_tersely(wire, value);
    return *this;
  }
  Stream scalar(Tag tag, uint64_t bits) const {
    __gridtest_send_scalar(token, field, tag, bits);
    return *this;
  }
};

/// Assigning a stream to this ends the chain of `<<` and gives what a fatal check returns: nothing,
/// or in `main` a status. Its mark makes the function that holds the check exact.
template <bool InMain> struct CheckEnd {
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  [[gnu::always_inline, gnu::nodebug]] void operator=(Stream /*stream*/) const {
    __gridtest_exact();
  }
};
template <> struct CheckEnd<true> {
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  int operator=(Stream /*stream*/) const {
    __gridtest_exact();
    return 1;
  }
};

} // namespace internal
} // namespace testing
GRIDTEST_END_HOST_DEVICE
