// Prints what libc++'s containers, algorithms and utilities give, for comparison with the host's.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

inline const std::string inline_text = "an inline variable, too long for a short string";

namespace {

/// 1, but not known to the compiler.
int one;

// These point at themselves when empty, which a PTX initialiser cannot say.
std::map<int, std::string> global_map{{2, "two"}, {1, "one"}};
std::list<int> global_list;

template <class Range> void show(const char *name, Range &&range) {
  std::printf("%s:", name);
  for (const auto value : range)
    std::printf(" %ld", static_cast<long>(value));
  std::printf("\n");
}

void containers() {
  std::vector<int> vector(3, one);
  for (int value = 0; value < 20; ++value)
    vector.push_back(value * value % 11);
  vector.erase(vector.begin() + 1);
  show("vector", vector);
  show("span", std::span(vector).subspan(4, 3));
  show("set", std::set<int>(vector.begin(), vector.end()));

  std::deque<int> deque{1, 2};
  deque.push_front(one - 1);
  show("deque", deque);
  global_list.assign({3, one, 2});
  global_list.reverse();
  show("list", global_list);

  global_map[3] = "three";
  global_map.erase(2);
  for (const auto &[key, name] : global_map)
    std::printf("%d is %s\n", key, name.c_str());

  std::unordered_map<std::string, int> counts;
  for (const int value : vector)
    ++counts["key " + std::to_string(value)];
  std::printf("%zu keys, %d ones, %zu buckets\n", counts.size(), counts.at("key 1"),
              counts.bucket_count());
}

void text() {
  std::string text = inline_text;
  text.replace(3, 6, "INLINE").insert(0, 2, '>').append("!").erase(20, 5);
  const std::string_view view = text;
  std::printf("%s %zu %zu %d\n", text.c_str(), view.find("long"), text.rfind('o'),
              view.starts_with(">>"));
  size_t length = 0;
  const int number = std::stoi(" -42rest", &length);
  std::printf("%d %zu %lu %a %s %s\n", number, length, std::stoul("ff", nullptr, 16),
              std::stod("0.1"), std::to_string(-9'000'000'000 * one).c_str(),
              std::to_string(1.5 * one).c_str());
}

void algorithms() {
  std::mt19937 engine(one);
  for (const int spread : {1, 3, 1000}) {
    std::vector<int> values(300);
    std::ranges::generate(values, [&] { return engine() % spread; });
    const int sum = std::accumulate(values.begin(), values.end(), 0);
    std::sort(values.begin(), values.end());
    std::printf("sorted %d, kept %d, median %d\n", std::ranges::is_sorted(values),
                sum == std::reduce(values.begin(), values.end()), values[150]);
  }
  std::array<int, 8> array{5, 3, 8, one, 9, 2, 7, 3};
  std::stable_sort(array.begin(), array.end(),
                   [](int left, int right) { return left % 3 < right % 3; });
  show("stable", array);
  show("views",
       std::views::iota(one, 20) | std::views::filter([](int value) { return value % 3 == 0; }) |
           std::views::transform([](int value) { return value * value; }) | std::views::take(4));

  std::uniform_int_distribution<int> die(1, 6);
  std::normal_distribution<double> normal(10, 2);
  const int thrown = die(engine);
  std::printf("random %d %.9f\n", thrown, normal(engine));
}

struct Shape {
  virtual ~Shape() { std::puts("a shape is gone"); }
  virtual int corners() const = 0;
};

struct alignas(64) Square : Shape {
  int corners() const override { return 4; }
};

std::atomic<int> counter;

/// A parameter must be the very object that its constructor built.
struct Anchored {
  const Anchored *self = this;
  Anchored() = default;
  Anchored(const Anchored & /*other*/) {}
};

// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[gnu::noinline]] std::string take(Anchored anchored, std::string text, std::array<int, 5> five) {
  five[0] = anchored.self == &anchored;
  return std::move(text) + std::to_string(five[0] + five[4]);
}

void parameters() {
  const std::array<int, 5> numbers{9, 0, 0, 0, one};
  std::printf("%s", take({}, inline_text, numbers).c_str());
  std::printf(" %d\n", numbers[0]);
}

void utilities() {
  const std::optional<int> maybe = one > 0 ? std::optional(7) : std::nullopt;
  std::variant<int, std::string> either = one;
  either = "text";
  const size_t size = std::visit([](const auto &value) { return sizeof value; }, either);
  const auto [first, second] = std::tuple(one, 2.5);
  std::printf("%d %zu %zu %d %g\n", maybe.value(), either.index(), size, first, second);

  const std::unique_ptr<Shape> unique = std::make_unique<Square>();
  std::printf("%d corners, aligned %d\n", unique->corners(),
              reinterpret_cast<uintptr_t>(unique.get()) % 64 == 0);
  std::shared_ptr<Shape> shared = std::make_shared<Square>();
  const std::weak_ptr<Shape> weak = shared;
  std::printf("%ld owners\n", weak.lock().use_count());
  shared.reset();
  std::printf("expired %d\n", !weak.lock());

  const std::function<size_t(int)> function = [text = inline_text](int added) {
    return text.size() + added;
  };
  counter += 5;
  int expected = 5;
  const bool exchanged = counter.compare_exchange_strong(expected, 9);
  std::printf("%zu %d %d\n", function(one), exchanged, counter.load());

  const auto start = std::chrono::steady_clock::now();
  std::printf("steady %d\n", std::chrono::steady_clock::now() >= start);
}

void numbers() {
  const double x = 0.75 * one;
  const auto y = static_cast<float>(x);
  double whole = 0;
  int exponent = 0;
  const double fraction = std::modf(10 * x, &whole);
  const float mantissa = std::frexp(100 * y, &exponent);
  std::printf("%.12f %.12f %.12f %.5f %.5f %.5f\n", std::sin(x), std::pow(x, 2.5), std::atan2(x, 2),
              std::exp(y), std::log10(y), std::tanh(y));
  std::printf("%g %g %g %g %d %ld %.12f\n", std::fmod(1e22 * one, 7), fraction, whole, mantissa,
              exponent, std::lround(10 * x), std::hypot(x, 2, 3));

  const std::complex<double> z(x, 2);
  const std::complex<float> w(y, -1);
  const std::complex<double> infinite(INFINITY, NAN * x);
  for (const std::complex<double> value : {z * z, z / (z + 1.0), std::exp(z), std::sqrt(z),
                                           z / std::complex(1e300, 1e300), z / infinite})
    std::printf("(%.12g, %.12g)\n", value.real() + 0.0, value.imag() + 0.0);
  std::printf("%.5f %.5f %d\n", std::abs(w * w), std::arg(w / std::conj(w)),
              std::isinf(std::abs(infinite * z)));

  const auto wide = static_cast<__int128>(1e30 * x) / (one + 6);
  std::printf("%.15g\n", static_cast<double>(wide));
}

} // namespace

int main(int argc, char ** /*argv*/) {
  one = argc;
  containers();
  text();
  algorithms();
  parameters();
  utilities();
  numbers();
}
