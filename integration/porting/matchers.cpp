// Prints whether matchers match, for comparison with what GoogleMock's say on the host. Each is
// given values that it accepts and values that it refuses.
#include <gmock/gmock.h>
#include <list>
#include <unordered_set>

using namespace testing;

namespace {

template <class M, class... Values>
[[gnu::noinline]] void show(const char *name, const M &matcher, const Values &...values) {
  printf("%s", name);
  (printf(" %d", Value(values, matcher)), ...);
  puts("");
}
#define SHOW(matcher, ...) show(#matcher, matcher, __VA_ARGS__)

using Numbers = std::vector<int>;

struct Point {
  int x, y;
  int sum() const { return x + y; }
};

struct Labelled : Numbers {
  int label;
  bool operator==(const Labelled &) const = default;
};

MATCHER_P5(IsSumOf, a, b, c, d, e, "") { return arg == a + b + c + d + e; }
MATCHER_P10(IsLastOf, a, b, c, d, e, f, g, h, i, j, "") { return arg == j; }

void containers() {
  const Numbers none, two{2, 1}, twice{1, 1}, three{3, 1, 2};
  SHOW(IsSubsetOf({1, 2}), none, two, twice, three);
  SHOW(IsSupersetOf({1, 2}), none, two, twice, three);
  SHOW(IsSubsetOf({Gt(0), Gt(1)}), two, twice, Numbers({2, 2}));
  SHOW(IsSupersetOf({Gt(0), Gt(2)}), two, three);
  SHOW(IsSubsetOf(three.begin(), three.end() - 1), two, Numbers({3}));
  SHOW(ElementsAreArray(three.begin() + 1, three.end()), two, Numbers({1, 2}));
  SHOW(UnorderedElementsAreArray(three.data() + 1, 2), two, twice, three);
  SHOW(UnorderedPointwise(Gt(), {1, 0}), two, twice, three);
  SHOW(Pointwise(Ne(), {1, 2}), two, twice);
  SHOW(WhenSorted(ElementsAre(1, 2, 3)), two, three);
  SHOW(WhenSortedBy(std::greater<>(), ElementsAre(2, 1)), Numbers({1, 2}), twice);
  SHOW(WhenSorted(ElementsAre(Pair(1, 2))), (std::map<int, int>{{1, 2}}), (std::map<int, int>{}));
  SHOW(Contains(1).Times(2), two, twice);
  SHOW(Contains(Gt(1)).Times(Le(1)), none, two, three);
  SHOW(Contains(0.1), std::vector<float>({0.1F}), std::vector<float>({0.2F}));
  SHOW(ContainerEq(two), two, Numbers({1, 2}));
  SHOW(ContainerEq(Labelled{two, 1}), (Labelled{two, 1}), (Labelled{two, 2}));
  using Set = std::unordered_set<int>;
  SHOW(ContainerEq(Set({1, 2, 3})), Set({3, 2, 1}), Set({1, 2, 3}), Set({1, 2, 4}));
  SHOW(BeginEndDistanceIs(2), std::list<int>(2), std::list<int>(3));
}

void values() {
  const int one = 1, other_one = 1;
  SHOW(AnyOfArray({1, 3}), 1, 2, 3);
  SHOW(AllOfArray({Lt(3), Lt(2)}), 1, 2);
  SHOW(AnyOfArray(Numbers()), 1);
  SHOW(Conditional(true, Eq(1), Gt(1)), 1, 2);
  SHOW(Conditional(false, Eq(1), Gt(1)), 1, 2);
  SHOW(Ref(one), one, other_one);
  SHOW(Address(Eq(&one)), one, other_one);
  SHOW(Eq(std::cref(one)), 1, 2);
  SHOW(An<int>(), 1);
  SHOW(TypedEq<int>(1), 1, 2);
  SHOW(MatcherCast<double>(Matcher<int>(Eq(1))), 1.5, 2.5);
  SHOW(SafeMatcherCast<int>(Lt(2)), 1, 2);
  SHOW(IsSumOf(1, 2, 3, 4, 5), 15, 14);
  SHOW(IsLastOf(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 10, 9);
}

void parts() {
  using Either = std::variant<int, char>;
  const Point point{1, 2};
  const auto owner = std::make_unique<int>();
  SHOW(VariantWith<int>(Gt(1)), Either(1), Either(2), Either('a'));
  SHOW(AnyWith<int>(Gt(1)), std::any(1), std::any(2), std::any('a'));
  SHOW(FieldsAre(1, Gt(1)), point, Point({1, 1}), std::tuple(1, 5), std::pair(0, 5));
  SHOW(Field("x", &Point::x, 1), point, Point({2, 1}), &point, static_cast<const Point *>(nullptr));
  SHOW(Property("sum", &Point::sum, 3), point, Point({1, 1}), &point);
  SHOW(ResultOf("twice", [](int x) { return 2 * x; }, 4), 2, 4);
  SHOW(Pointer(Eq(owner.get())), owner, std::make_unique<int>());
  SHOW((Args<2, 0>(Lt())), std::tuple(1, 0, 0), std::tuple(1, 0, 2));
  SHOW(AllArgs(Eq()), std::tuple(1, 1), std::tuple(1, 2));
}

void texts() {
  const char *const null = nullptr;
  SHOW(StrEq(L"ab"), std::wstring(L"ab"), std::wstring(L"aB"));
  SHOW(StrCaseEq(L"ab"), std::wstring(L"aB"), std::wstring(L"a"));
  SHOW(HasSubstr(L"b"), std::wstring(L"abc"), std::wstring(L"ac"));
  SHOW(StartsWith("ab"), +"abc", +"a", null);
  SHOW(EndsWith("bc"), +"abc", +"c", null);
  SHOW(StrNe("a"), +"a", +"b", null);
  SHOW(WhenBase64Unescaped("Grid?>"), std::string("R3JpZD8+"), std::string("R3JpZA=="),
       std::string("!"));
}

} // namespace

int main() {
  containers();
  values();
  parts();
  texts();
  printf("%s %s\n", internal::GetTypeName<unsigned>().c_str(),
         internal::GetTypeName<std::pair<int, char>>().c_str());
}
