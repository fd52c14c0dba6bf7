// A case: its desc.json, and the arrays that this names.
#pragma once

#include "kernels/cases/array.h"
#include "loader/launch.h"

#include "llvm/Support/JSON.h"

#include <map>
#include <optional>

namespace gridtest::cases {

inline constexpr char k_description_file[] = "desc.json";

using Attributes = std::map<std::string, llvm::json::Value>;

struct Description {
  std::string kernel;
  Attributes attributes;
  std::vector<std::string> ifm_name, ifm_file, ofm_name, ofm_file;
  bool expected_failure = false;
  std::string expected_rule; ///< If empty, any refusal will do.
  Tolerance tolerance;
  std::optional<loader::Grid> grid;
  std::vector<std::string> tags;
};

struct Case {
  std::string path; ///< Of the description.
  Description description;
  std::vector<Array> inputs;
  std::vector<Array> expected; ///< Empty if a failure is expected.
};

/// Errors name the field, but not the file.
llvm::Expected<Description> parse_description(llvm::StringRef bytes);
llvm::Expected<Description> read_description(const std::string &path);
llvm::Expected<Case> read_case(const std::string &path);

std::string description_json(const Description &description);

} // namespace gridtest::cases
