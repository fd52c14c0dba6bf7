// The parts of std::wstring that libc++'s headers expect to find in its library. Numbers go by way
// of std::string.
#include <string>

namespace {

std::string narrowed(const std::wstring &text) {
  std::string narrow;
  for (const wchar_t character : text)
    narrow += character >= 0 && character < 128 ? static_cast<char>(character) : '?';
  return narrow;
}

std::wstring widened(const std::string &text) { return {text.begin(), text.end()}; }

} // namespace

_LIBCPP_BEGIN_NAMESPACE_STD

#define INSTANTIATE(...) template __VA_ARGS__;
_LIBCPP_STRING_V1_EXTERN_TEMPLATE_LIST(INSTANTIATE, wchar_t)

wstring to_wstring(int value) { return widened(to_string(value)); }
wstring to_wstring(long value) { return widened(to_string(value)); }
wstring to_wstring(long long value) { return widened(to_string(value)); }
wstring to_wstring(unsigned value) { return widened(to_string(value)); }
wstring to_wstring(unsigned long value) { return widened(to_string(value)); }
wstring to_wstring(unsigned long long value) { return widened(to_string(value)); }
wstring to_wstring(float value) { return widened(to_string(value)); }
wstring to_wstring(double value) { return widened(to_string(value)); }
wstring to_wstring(long double value) { return widened(to_string(value)); }

int stoi(const wstring &text, size_t *length, int base) {
  return stoi(narrowed(text), length, base);
}
long stol(const wstring &text, size_t *length, int base) {
  return stol(narrowed(text), length, base);
}
long long stoll(const wstring &text, size_t *length, int base) {
  return stoll(narrowed(text), length, base);
}
unsigned long stoul(const wstring &text, size_t *length, int base) {
  return stoul(narrowed(text), length, base);
}
unsigned long long stoull(const wstring &text, size_t *length, int base) {
  return stoull(narrowed(text), length, base);
}
float stof(const wstring &text, size_t *length) { return stof(narrowed(text), length); }
double stod(const wstring &text, size_t *length) { return stod(narrowed(text), length); }
long double stold(const wstring &text, size_t *length) { return stold(narrowed(text), length); }

_LIBCPP_END_NAMESPACE_STD
