// The exception classes, and what becomes of a throw: it ends the program. So no exception is ever
// in flight, and every exception_ptr is null.
#include "startup/program_exit.h"

#include <any>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string.h>
#include <string>
#include <typeinfo>
#include <utility>
#include <variant>

using gridtest::startup::fatal;

namespace {

std::terminate_handler on_terminate;

const char *copy_of(const char *text) {
  const size_t size = strlen(text) + 1;
  return static_cast<char *>(memcpy(new char[size], text, size));
}

} // namespace

extern "C" {

void *__cxa_allocate_exception(size_t size) noexcept { return operator new(size); }

/// What the plugin makes of `throw`. The thrown object may be one of the last two.
[[noreturn, gnu::noinline]] void
__gridtest_throw(const char *opening, const std::exception *exception, const char *text) {
  text = exception ? exception->what() : text;
  fatal("%s was thrown%s%s\nDevice code cannot catch an exception.\n", opening, text ? ": " : ".",
        text ? text : "");
}

void __cxa_rethrow() { fatal("'throw;' was reached, and there is no exception.\n"); }
void __cxa_throw_bad_array_new_length() { throw std::bad_array_new_length(); }

} // extern "C"

// NOLINTBEGIN(bugprone-macro-parentheses): these take the names of classes.
#define NAMED(type, text)                                                                          \
  const char *type::what() const noexcept { return text; }
#define PLAIN(type)                                                                                \
  type::~type() noexcept = default;                                                                \
  NAMED(type, "std::" #type)
#define WITH_MESSAGE(type)                                                                         \
  type::type(const char *text) : __imp_(text) {}                                                   \
  type::type(const string &text) : __imp_(text.c_str()) {}                                         \
  type::type(const type &) noexcept = default;                                                     \
  type &type::operator=(const type &) noexcept = default;                                          \
  type::~type() noexcept = default;                                                                \
  NAMED(type, __imp_.c_str())
// NOLINTEND(bugprone-macro-parentheses)

namespace std {

PLAIN(exception)
PLAIN(bad_exception)
PLAIN(bad_alloc)
PLAIN(bad_array_new_length)
PLAIN(bad_cast)
PLAIN(bad_typeid)
WITH_MESSAGE(logic_error)
WITH_MESSAGE(runtime_error)
NAMED(bad_any_cast, "bad any cast")
NAMED(bad_optional_access, "bad_optional_access")
NAMED(bad_variant_access, "bad_variant_access")

bad_alloc::bad_alloc() noexcept = default;
bad_array_new_length::bad_array_new_length() noexcept = default;
bad_cast::bad_cast() noexcept = default;
bad_typeid::bad_typeid() noexcept = default;
bad_optional_access::~bad_optional_access() noexcept = default;
domain_error::~domain_error() noexcept = default;
invalid_argument::~invalid_argument() noexcept = default;
length_error::~length_error() noexcept = default;
out_of_range::~out_of_range() noexcept = default;
range_error::~range_error() noexcept = default;
overflow_error::~overflow_error() noexcept = default;
underflow_error::~underflow_error() noexcept = default;

int uncaught_exceptions() noexcept { return 0; }
exception_ptr current_exception() noexcept { return {}; }
exception_ptr::exception_ptr(const exception_ptr &) noexcept = default;
exception_ptr &exception_ptr::operator=(const exception_ptr &) noexcept = default;
exception_ptr::~exception_ptr() noexcept {} // NOLINT(modernize-use-equals-default)
// NOLINTNEXTLINE(performance-unnecessary-value-param): as it is declared.
void rethrow_exception(exception_ptr /*null*/) { __cxa_rethrow(), __builtin_trap(); }
nested_exception::nested_exception() noexcept = default;
nested_exception::~nested_exception() noexcept = default;
void nested_exception::rethrow_nested() const { terminate(); }

terminate_handler set_terminate(terminate_handler handler) noexcept {
  return __atomic_exchange_n(&on_terminate, handler, __ATOMIC_RELAXED);
}
terminate_handler get_terminate() noexcept {
  return __atomic_load_n(&on_terminate, __ATOMIC_RELAXED);
}
void terminate() noexcept {
  if (const terminate_handler handler = get_terminate())
    handler();
  fatal("std::terminate was called.\n");
}

} // namespace std

_LIBCPP_BEGIN_NAMESPACE_STD

bad_weak_ptr::~bad_weak_ptr() noexcept = default;
NAMED(bad_weak_ptr, "bad_weak_ptr")
PLAIN(bad_function_call)

void __throw_runtime_error(const char *text) { throw runtime_error(text); }

// Each has a copy of the text, so that threads share no count.
__libcpp_refstring::__libcpp_refstring(const char *text) : __imp_(copy_of(text)) {}
__libcpp_refstring::__libcpp_refstring(const __libcpp_refstring &other) noexcept
    : __imp_(copy_of(other.__imp_)) {}
// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the copy is made first.
__libcpp_refstring &__libcpp_refstring::operator=(const __libcpp_refstring &other) noexcept {
  delete[] std::exchange(__imp_, copy_of(other.__imp_));
  return *this;
}
__libcpp_refstring::~__libcpp_refstring() { delete[] __imp_; }

_LIBCPP_END_NAMESPACE_STD
