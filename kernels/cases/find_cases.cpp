#include "kernels/cases/find_cases.h"

#include "kernels/cases/cases.h"
#include "kernels/cases/subject.h"
#include "loader/support/error.h"
#include "loader/support/io.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace gridtest::cases {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using namespace runner;
using loader::fail;

llvm::Error find_descriptions(const std::string &folder, unsigned depth,
                              std::set<std::string> &found) {
  const std::string description = folder + "/" + k_description_file;
  // One that cannot be read is still a case, and says why when it is run.
  if (fs::exists(description) || fs::is_symlink_file(description)) {
    found.insert(description);
    return llvm::Error::success();
  }
  std::error_code code;
  bool has_tensors = false;
  for (fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code)) {
    has_tensors |= path::extension(entry->path()) == ".npy";
    if (depth > 0 && !path::filename(entry->path()).starts_with(".") &&
        fs::is_directory(entry->path()))
      // A link may be a case, but is not searched, as it might lead back here.
      GRIDTEST_TRY(find_descriptions(entry->path(),
                                     fs::is_symlink_file(entry->path()) ? 0 : depth - 1, found));
  }
  // It may be data that cases share, so this is no error.
  if (has_tensors)
    loader::print_note(folder + " has tensors but no " + k_description_file + ", so it is not run");
  return code ? fail("cannot read the folder " + folder + ": " + code.message())
              : llvm::Error::success();
}

bool has_tags(const std::string &description, llvm::ArrayRef<std::string> tags) {
  if (tags.empty())
    return true;
  // A bad description stays in, so that it is reported.
  const std::optional<Description> read = llvm::expectedToOptional(read_description(description));
  return !read || llvm::all_of(tags, [&](const std::string &tag) {
    return llvm::is_contained(read->tags, tag);
  });
}

} // namespace

llvm::Expected<Catalogue> find_cases(const runner::Settings &settings,
                                     llvm::ArrayRef<std::string> filters,
                                     llvm::ArrayRef<std::string> tags) {
  std::set<std::string> descriptions;
  for (const std::string &named : settings.paths) {
    if (!fs::exists(named))
      return fail(named + " does not exist");
    std::set<std::string> found;
    if (fs::is_directory(named))
      GRIDTEST_TRY(find_descriptions(named, settings.recursive ? UINT_MAX : 1, found));
    else
      found.insert(named);
    if (found.empty())
      return fail(named + " holds no case, which is a folder with a " + k_description_file +
                  (settings.recursive ? "" : "; --recursive looks deeper"));
    descriptions.merge(found);
  }

  Catalogue catalogue;
  for (const std::string &description : descriptions) {
    llvm::SmallString<128> tidy(description);
    path::remove_dots(tidy);
    llvm::SmallString<128> place(tidy);
    if (path::filename(place) == k_description_file)
      path::remove_filename(place);
    // "." and ".." are no names.
    if (place.empty() || path::filename(place) == "..")
      std::ignore = fs::real_path(place.empty() ? "." : place.str().str(), place);
    const std::string name = path::filename(place).str(), folder = path::parent_path(place).str();
    if (fits_any(filters, name) && has_tags(description, tags))
      catalogue[folder.empty() ? "." : folder][name] = tidy.str();
  }
  return catalogue;
}

} // namespace gridtest::cases
