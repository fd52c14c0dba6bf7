// Uses what each working standard header expects to find in a library, for comparison with libc++'s
// own on the host. `cxx_library.cpp` and `streams.cpp` have the strings, containers and streams.
#include <any>
#include <bitset>
#include <charconv>
#include <chrono>
#include <complex>
#include <cwchar>
#include <cwctype>
#include <deque>
#include <exception>
#include <functional>
#include <iomanip>
#include <iostream>
#include <locale>
#include <memory>
#include <optional>
#include <random>
#include <sstream>
#include <stdexcept>
#include <sys/types.h>
#include <system_error>
#include <unordered_set>
#include <valarray>
#include <variant>

namespace {

using std::cout;

volatile int one = 1;

template <class... Errors> void what(const Errors &...errors) {
  const std::exception *const all[] = {&errors...};
  for (const std::exception *error : all)
    cout << error->what() << '\n';
}

void exceptions() {
  std::out_of_range assigned("old");
  assigned = std::out_of_range(std::string("new"));
  what(assigned, std::exception(), std::bad_exception(), std::bad_alloc(), std::bad_cast(),
       std::bad_typeid(), std::bad_any_cast(), std::bad_optional_access(), std::bad_weak_ptr(),
       std::bad_variant_access(), std::bad_function_call(), std::logic_error("logic"),
       std::domain_error("domain"), std::invalid_argument("argument"), std::length_error("length"),
       std::runtime_error("runtime"), std::range_error("range"), std::overflow_error("over"),
       std::underflow_error("under"), std::system_error(EDOM, std::generic_category(), "system"));
  const std::terminate_handler handler = [] { __builtin_trap(); };
  std::set_terminate(handler);
  cout << (std::get_terminate() == handler) << !std::current_exception()
       << std::uncaught_exceptions() << !std::nested_exception().nested_ptr() << '\n';
  const std::error_code code(ERANGE, std::system_category());
  cout << code << ' ' << code.message() << (code == std::errc::result_out_of_range)
       << (code == std::errc::io_error) << '\n';
}

template <class... Distributions> void draw(Distributions... distributions) {
  std::minstd_rand engine(one); // NOLINT(bugprone-random-generator-seed)
  ((cout << static_cast<float>(distributions(engine)) << ' '), ...);
  cout << '\n';
}

void numbers() {
  draw(std::binomial_distribution<>(20, 0.3), std::poisson_distribution<>(40),
       std::negative_binomial_distribution<>(5, 0.4), std::geometric_distribution<>(0.2),
       std::normal_distribution<>(), std::gamma_distribution<>(2.5), std::weibull_distribution<>(2),
       std::cauchy_distribution<>(), std::student_t_distribution<>(3),
       std::discrete_distribution<>({1, 2, 3}));
  std::seed_seq seeds{1, 2};
  cout << std::mt19937(seeds)() << '\n';
  for (const double x : {-2.5, -1.5, 0.5, -0.0}) {
    int sign = 0;
    cout << lgamma_r(x * one, &sign) << ' ' << sign << '\n';
  }
  std::valarray<int> all(24);
  for (int index = 0; index < 24; ++index)
    all[index] = index;
  for (const int value : std::valarray<int>(all[std::gslice(one, {2, 3}, {12, 2})]))
    cout << value << ' ';
  cout << pow(std::complex<double>(one, 2), 3) / std::complex<double>(2, one) << '\n';
  char digits[24] = "";
  long long back = 0;
  std::from_chars(digits, std::to_chars(digits, digits + 23, -12345678901LL * one, 36).ptr, back,
                  36);
  cout << digits << ' ' << back << ' ' << std::bitset<9>(300 * one) << sizeof(ssize_t) << '\n';
}

void utilities() {
  using namespace std::placeholders;
  const std::function<int(int, int)> less = std::bind(std::minus<>(), _2, _1);
  using Clock = std::chrono::system_clock;
  char room[64];
  void *place = room;
  size_t space = sizeof room;
  cout << less(one, 5) << ' ' << Clock::to_time_t(Clock::from_time_t(77L * one)) << ' '
       << std::any_cast<std::string>(std::any(std::string("any"))) << ' '
       << (std::align(16, 8, place, space) != nullptr) << std::deque<int>(900, +one)[899]
       << std::unordered_set<std::wstring>{L"a", L"b", L"a"}.size() << '\n';
}

void wide_strings() {
  std::wstring text = L"wide " + std::to_wstring(41 + one) + std::wstring(30, L'x');
  text.replace(0, 1, L"WW").insert(2, 1, L'z').resize(12);
  const size_t digits = text.find_first_of(L"0123456789");
  cout << std::stoi(text.substr(digits)) << ' ' << text.compare(L"WWz") / abs(text.compare(L"WWz"));
  std::sort(text.begin(), text.end());
  wchar_t joined[20];
  const wchar_t *const whole = std::wcscat(std::wcscpy(joined, text.c_str()), L"ab");
  for (const wchar_t character : std::wstring_view(whole))
    cout << static_cast<char>(std::towupper(character)) << (std::iswdigit(character) != 0);
  cout << std::wcschr(whole, L'W') - whole << std::wcsrchr(whole, L'W') - whole
       << std::wcsstr(whole, L"xz") - whole << std::wcspbrk(whole, L"id") - whole
       << (std::wcscmp(whole, L" ") > 0) << std::wcsncmp(whole, L" 2!", 2) << '\n';
}

struct Sink : std::ostream {
  explicit Sink(std::streambuf *buffer) : std::ostream(buffer) {}
  Sink(Sink &&other) noexcept : std::ostream(std::move(other)) {}
};

void streams() {
  std::stringstream first("12 34 "), third("other");
  int number = 0;
  first >> number >> std::hex;
  std::stringstream second = std::move(first);
  second >> number;
  second.seekp(0, std::ios::end) << number << " and enough for the heap";
  third.swap(second);
  cout << number << '|' << second.str() << '|' << third.str() << '|' << third.tellg() << '\n';
  std::ostringstream out;
  out = std::ostringstream("moved", std::ios::ate);
  out.imbue(std::locale::classic());
  out << std::setw(10) << std::quoted("a \"b\"");
  std::string word, quoted;
  std::istringstream(out.str()) >> word >> std::quoted(quoted);
  Sink sink(cout.rdbuf());
  sink.precision(3);
  const Sink moved(std::move(sink));
  cout << word << quoted << moved.precision() << !moved.rdbuf() << out.getloc().name()
       << std::use_facet<std::numpunct<char>>(std::locale()).decimal_point()
       << std::toupper('a', std::locale()) << std::isspace('a', std::locale()) << '\n';
}

} // namespace

int main() {
  exceptions();
  numbers();
  utilities();
  wide_strings();
  streams();
}
