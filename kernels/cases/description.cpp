// A field that is unknown, repeated or of the wrong type is an error, since a misspelt tolerance or
// expectation would otherwise change a verdict in silence.
#include "kernels/cases/description.h"

#include "loader/options.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Path.h"

#include <set>

namespace gridtest::cases {
namespace {

namespace json = llvm::json;
using llvm::Error;
using llvm::StringRef;
using loader::fail;

constexpr int64_t k_description_version = 1;
constexpr size_t k_max_description_bytes = 1 << 20;
constexpr size_t k_max_depth = 32;

/// LLVM's parser recurses without a limit, and keeps the last of two members with one name.
Error check_structure(StringRef text) {
  std::vector<std::set<StringRef>> names;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{' || text[at] == '[')
      names.emplace_back();
    else if ((text[at] == '}' || text[at] == ']') && !names.empty())
      names.pop_back();
    if (names.size() > k_max_depth)
      return fail("it is nested more than " + llvm::Twine(k_max_depth) + " deep");
    if (text[at] != '"')
      continue;
    const size_t start = ++at;
    while (at < text.size() && text[at] != '"')
      at += text[at] == '\\' ? 2 : 1;
    const StringRef name = text.slice(start, at);
    if (text.substr(at + 1).ltrim().starts_with(":") && !names.empty() &&
        !names.back().insert(name).second)
      return fail("'" + name + "' is given twice");
  }
  return Error::success();
}

llvm::Expected<json::Value> parse_json(StringRef bytes) {
  if (bytes.size() > k_max_description_bytes)
    return fail("it is over 1 MiB");
  std::string text = bytes.str();
  if (llvm::ArrayRef<char> wide(text.data(), text.size()); llvm::hasUTF16ByteOrderMark(wide))
    if (std::string narrow; wide.size() % 2 == 0 && llvm::convertUTF16ToUTF8String(wide, narrow))
      text = narrow;
  StringRef plain = text;
  plain.consume_front("\uFEFF");
  if (plain.contains('\0') || !json::isUTF8(plain))
    return fail("it is not UTF-8 text");
  GRIDTEST_TRY(check_structure(plain));
  llvm::Expected<json::Value> value = json::parse(plain);
  if (!value)
    return fail("it is not JSON: " + llvm::toString(value.takeError()));
  return value;
}

/// The members of one object. Each reader leaves its result alone if the member is absent or null.
class Members {
public:
  Members(const json::Object &object, std::string prefix)
      : object_(object), prefix_(std::move(prefix)) {}

  Error wrong(StringRef name, const llvm::Twine &wanted) const {
    return fail("'" + prefix_ + name + "' must be " + wanted);
  }

  const json::Value *find(StringRef name) const {
    const json::Value *const value = object_.get(name);
    return value && !value->getAsNull() ? value : nullptr;
  }

  Error allow_only(llvm::ArrayRef<StringRef> known) const {
    std::set<StringRef> unknown;
    for (const auto &[name, value] : object_)
      if (!llvm::is_contained(known, StringRef(name)))
        unknown.insert(name);
    if (unknown.empty())
      return Error::success();
    const StringRef nearest = loader::nearest_word(*unknown.begin(), known);
    return fail("'" + prefix_ + *unknown.begin() + "' is not a field; " +
                (nearest.empty() ? "there are " + llvm::join(known, ", ")
                                 : "did you mean '" + nearest.str() + "'?"));
  }

  Error read(StringRef name, std::string &text) const {
    const json::Value *const value = find(name);
    return !value || take_text(*value, text) ? Error::success() : wrong(name, "a non-empty string");
  }

  Error read(StringRef name, std::vector<std::string> &list) const {
    const json::Value *const value = find(name);
    if (!value)
      return Error::success();
    const auto take = [&](const json::Value &item) { return take_text(item, list.emplace_back()); };
    return value->getAsArray() && llvm::all_of(*value->getAsArray(), take)
               ? Error::success()
               : wrong(name, "a list of non-empty strings");
  }

  Error read(StringRef name, bool &flag) const {
    const json::Value *const value = find(name);
    if (value && !value->getAsBoolean())
      return wrong(name, "true or false");
    flag = value ? *value->getAsBoolean() : flag;
    return Error::success();
  }

  Error read(StringRef name, int64_t &count) const {
    const json::Value *const value = find(name);
    count = value ? whole_number(*value) : count;
    if (value && count < 0)
      return wrong(name, "a whole number of 0 or more");
    return Error::success();
  }

  Error read(StringRef name, double &size) const {
    const json::Value *const value = find(name);
    size = value ? value->getAsNumber().value_or(-1) : size;
    if (value && (size < 0 || !std::isfinite(size)))
      return wrong(name, "a finite number of 0 or more");
    return Error::success();
  }

  Error read(StringRef name, loader::Extent &extent) const {
    const json::Value *const value = find(name);
    if (!value)
      return Error::success();
    const json::Array sizes = value->getAsArray() ? *value->getAsArray() : json::Array{*value};
    if (sizes.empty() || sizes.size() > 3 || llvm::any_of(sizes, [](const json::Value &size) {
          return whole_number(size) < 1 || whole_number(size) > INT32_MAX;
        }))
      return wrong(name, "a positive 32-bit number, or a list of up to three");
    llvm::transform(sizes, extent.begin(), whole_number);
    return Error::success();
  }

  /// Calls `visit(Members)` if there is such a member.
  template <class Visit> Error enter(StringRef name, Visit visit) const {
    const json::Value *const value = find(name);
    if (value && !value->getAsObject())
      return wrong(name, "an object");
    return value ? visit(Members(*value->getAsObject(), name.str() + ".")) : Error::success();
  }

  const json::Object &object() const { return object_; }

private:
  static bool take_text(const json::Value &value, std::string &text) {
    text = value.getAsString().value_or("");
    return !text.empty() && !StringRef(text).contains('\0');
  }

  /// -1 if it is none that a double holds exactly.
  static int64_t whole_number(const json::Value &value) {
    const double number = value.getAsNumber().value_or(-1);
    return number >= 0 && number < 0x1p53 && number == std::floor(number)
               ? static_cast<int64_t>(number)
               : -1;
  }

  const json::Object &object_;
  std::string prefix_;
};

/// Names become the names of an outside command's files.
Error check_operands(const std::string &kind, llvm::ArrayRef<std::string> names, size_t files) {
  if (names.size() != files)
    return fail("'" + kind + "_name' has " + llvm::Twine(names.size()) + " items, but '" + kind +
                "_file' has " + llvm::Twine(files));
  std::set<StringRef> seen;
  for (StringRef name : names)
    if (name.contains('/') || !seen.insert(name).second)
      return fail("'" + kind + "_name' must have different names without '/', unlike '" + name +
                  "'");
  return Error::success();
}

Error check_whole(const Description &it) {
  if (it.kernel.empty())
    return fail("'kernel' is missing");
  GRIDTEST_TRY(check_operands("ifm", it.ifm_name, it.ifm_file.size()));
  GRIDTEST_TRY(check_operands("ofm", it.ofm_name, it.ofm_file.size()));
  if (!it.expected_failure && it.ofm_file.empty())
    return fail("'ofm_file' must name an expected output, unless 'expected_failure' is true");
  if (!it.expected_failure && !it.expected_rule.empty())
    return fail("'expected_rule' needs 'expected_failure' to be true");
  return Error::success();
}

Error read_arrays(const std::string &description, StringRef field,
                  llvm::ArrayRef<std::string> files, std::vector<Array> &arrays) {
  for (const std::string &file : files) {
    llvm::SmallString<128> path(llvm::sys::path::parent_path(description));
    if (llvm::sys::path::is_absolute(file))
      path.clear();
    llvm::sys::path::append(path, file);
    if (Error error = read_npy(path.c_str()).moveInto(arrays.emplace_back()))
      return fail(description + ": '" + field + "': " + llvm::toString(std::move(error)));
  }
  return Error::success();
}

/// The parser turns a number that is too large for a double into an infinity.
bool has_overflowed(const json::Value &value) {
  if (const json::Array *array = value.getAsArray())
    return llvm::any_of(*array, has_overflowed);
  if (const json::Object *object = value.getAsObject())
    return llvm::any_of(*object, [](const auto &member) { return has_overflowed(member.second); });
  return std::isinf(value.getAsNumber().value_or(0));
}

} // namespace

llvm::Expected<Description> parse_description(StringRef bytes) {
  json::Value root = nullptr;
  GRIDTEST_TRY(parse_json(bytes).moveInto(root));
  if (!root.getAsObject())
    return fail("it must be a JSON object");
  const Members top(*root.getAsObject(), "");
  int64_t version = 0;
  GRIDTEST_TRY(top.read("version", version));
  if (version != k_description_version)
    return version > k_description_version
               ? fail("'version' is " + llvm::Twine(version) + ", which needs a later Gridtest")
               : top.wrong("version", "given, as 1");
  GRIDTEST_TRY(top.allow_only({"version", "kernel", "attributes", "ifm_name", "ifm_file",
                               "ofm_name", "ofm_file", "expected_failure", "expected_rule",
                               "tolerance", "grid", "tags", "comment"}));
  Description it;
  GRIDTEST_TRY(top.read("kernel", it.kernel));
  GRIDTEST_TRY(top.read("ifm_name", it.ifm_name));
  GRIDTEST_TRY(top.read("ifm_file", it.ifm_file));
  GRIDTEST_TRY(top.read("ofm_name", it.ofm_name));
  GRIDTEST_TRY(top.read("ofm_file", it.ofm_file));
  GRIDTEST_TRY(top.read("expected_failure", it.expected_failure));
  GRIDTEST_TRY(top.read("expected_rule", it.expected_rule));
  GRIDTEST_TRY(top.read("tags", it.tags));
  GRIDTEST_TRY(top.enter("attributes", [&](const Members &attributes) -> Error {
    for (const auto &[name, value] : attributes.object()) {
      if (has_overflowed(value))
        return attributes.wrong(name, "within the range of a double");
      it.attributes.emplace(name.str(), value);
    }
    return Error::success();
  }));
  GRIDTEST_TRY(top.enter("tolerance", [&](const Members &tolerance) -> Error {
    GRIDTEST_TRY(tolerance.allow_only({"ulps", "relative", "absolute"}));
    GRIDTEST_TRY(tolerance.read("ulps", it.tolerance.ulps));
    GRIDTEST_TRY(tolerance.read("relative", it.tolerance.relative));
    return tolerance.read("absolute", it.tolerance.absolute);
  }));
  GRIDTEST_TRY(top.enter("grid", [&](const Members &grid) -> Error {
    GRIDTEST_TRY(grid.allow_only({"blocks", "threads"}));
    GRIDTEST_TRY(grid.read("blocks", it.grid.emplace().blocks));
    return grid.read("threads", it.grid->threads);
  }));
  GRIDTEST_TRY(check_whole(it));
  return it;
}

llvm::Expected<Description> read_description(const std::string &path) {
  std::unique_ptr<llvm::MemoryBuffer> file;
  GRIDTEST_TRY(read_regular_file(path).moveInto(file));
  llvm::Expected<Description> description = parse_description(file->getBuffer());
  if (!description)
    return fail(path + ": " + llvm::toString(description.takeError()));
  return description;
}

llvm::Expected<Case> read_case(const std::string &path) {
  Case it{.path = path};
  GRIDTEST_TRY(read_description(path).moveInto(it.description));
  GRIDTEST_TRY(read_arrays(path, "ifm_file", it.description.ifm_file, it.inputs));
  if (!it.description.expected_failure)
    GRIDTEST_TRY(read_arrays(path, "ofm_file", it.description.ofm_file, it.expected));
  return it;
}

std::string description_json(const Description &it) {
  std::string text;
  llvm::raw_string_ostream out(text);
  // A field a line. Members of objects are printed in the order of their names.
  const auto field = [&](const char *name, const json::Value &value) {
    out << (text.empty() ? "{\n" : ",\n") << "  \"" << name << "\": " << value;
  };
  json::Object attributes, tolerance;
  for (const auto &[name, value] : it.attributes)
    attributes[name] = value;
  if (it.tolerance.ulps >= 0)
    tolerance["ulps"] = it.tolerance.ulps;
  if (it.tolerance.relative >= 0)
    tolerance["relative"] = it.tolerance.relative;
  if (it.tolerance.absolute >= 0)
    tolerance["absolute"] = it.tolerance.absolute;

  field("version", k_description_version);
  field("kernel", it.kernel);
  field("attributes", std::move(attributes));
  field("ifm_name", it.ifm_name);
  field("ifm_file", it.ifm_file);
  field("ofm_name", it.ofm_name);
  field("ofm_file", it.ofm_file);
  field("expected_failure", it.expected_failure);
  if (!it.expected_rule.empty())
    field("expected_rule", it.expected_rule);
  field("tolerance", std::move(tolerance));
  if (it.grid)
    field("grid", json::Object{{"blocks", json::Array(it.grid->blocks)},
                               {"threads", json::Array(it.grid->threads)}});
  field("tags", it.tags);
  return text + "\n}\n";
}

} // namespace gridtest::cases
