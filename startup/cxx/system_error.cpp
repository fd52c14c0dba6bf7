// <system_error>. Both categories are errno's.
#include <string.h>
#include <system_error>

_LIBCPP_BEGIN_NAMESPACE_STD

namespace {

class ErrnoCategory : public error_category {
public:
  constexpr explicit ErrnoCategory(const char *name) : name_(name) {}

  const char *name() const noexcept override { return name_; }
  string message(int number) const override { return strerror(number); }
  error_condition default_error_condition(int number) const noexcept override {
    return {number, generic_category()};
  }

private:
  const char *name_;
};

[[clang::no_destroy]] constinit const ErrnoCategory k_generic("generic"), k_system("system");

string with_reason(const string &text, const error_code &code) {
  return code ? text + (text.empty() ? "" : ": ") + code.message() : text;
}

} // namespace

const error_category &generic_category() noexcept { return k_generic; }
const error_category &system_category() noexcept { return k_system; }

error_category::~error_category() noexcept = default;
error_condition error_category::default_error_condition(int number) const noexcept {
  return {number, *this};
}
bool error_category::equivalent(int number, const error_condition &condition) const noexcept {
  return default_error_condition(number) == condition;
}
bool error_category::equivalent(const error_code &code, int condition) const noexcept {
  return code.category() == *this && code.value() == condition;
}

string error_code::message() const { return category().message(value()); }
string error_condition::message() const { return category().message(value()); }

system_error::system_error(error_code code, const string &text)
    : runtime_error(with_reason(text, code)), __ec_(code) {}
system_error::system_error(error_code code, const char *text) : system_error(code, string(text)) {}
system_error::system_error(error_code code) : system_error(code, "") {}
system_error::system_error(int number, const error_category &category, const string &text)
    : system_error(error_code(number, category), text) {}
system_error::system_error(int number, const error_category &category, const char *text)
    : system_error(error_code(number, category), text) {}
system_error::system_error(int number, const error_category &category)
    : system_error(error_code(number, category)) {}
system_error::~system_error() noexcept = default;

void __throw_system_error(int number, const char *text) {
  throw system_error(number, generic_category(), text);
}

_LIBCPP_END_NAMESPACE_STD
