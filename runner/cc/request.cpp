#include "runner/cc/request.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

namespace gridtest::runner {
namespace {

using llvm::Error;
using llvm::StringRef;
using loader::fail;
using loader::Flag;
using loader::Form;
using loader::Given;

/// Clang's options whose value may be the next word, and may look like a source file. The first
/// list is also for the commands that build images.
constexpr const char *k_common_options[] = {
    "-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-mllvm"};
constexpr const char *k_other_options[] = {"-MT", "-MQ", "-u", "-include-pch"};
constexpr const char *k_toolkit_options[] = {"--cuda-path", "--rocm-path",
                                             "--rocm-device-lib-path"};
constexpr const char *k_output_options[] = {"-o", "-MF", "-MJ"};
constexpr const char *k_options_without_link[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};

Language language_of(StringRef file, StringRef chosen) {
  const StringRef extension = llvm::sys::path::extension(file).substr(1);
  return llvm::StringSwitch<Language>(chosen == "none" ? extension : chosen)
      .Case("c", Language::C)
      .Cases({"c++", "cc", "cpp", "cxx", "C"}, Language::Cxx)
      .Cases({"cu", "cuda", "hip"}, Language::Offload)
      .Default(Language::None);
}

llvm::Expected<Words> expand_response_files(llvm::ArrayRef<std::string> words) {
  llvm::BumpPtrAllocator texts;
  llvm::SmallVector<const char *> all;
  for (const std::string &word : words)
    all.push_back(word.c_str());
  GRIDTEST_TRY(
      llvm::cl::ExpansionContext(texts, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(all));
  return Words(all.begin(), all.end());
}

class Reader {
public:
  llvm::Expected<CompileRequest> read(llvm::ArrayRef<std::string> typed) {
    Words words;
    GRIDTEST_TRY(expand_response_files(typed).moveInto(words));
    GRIDTEST_TRY(flags().parse(words, [&](llvm::ArrayRef<std::string> &rest) {
      const StringRef word = rest.consume_front();
      const bool is_file = word == "-" || !word.starts_with("-");
      const Language language = is_file ? language_of(word, language_) : Language::None;
      request_.links &= !llvm::is_contained(k_options_without_link, word);
      request_.arguments.push_back(
          {{word.str()}, language, is_file && language == Language::None ? word.str() : ""});
      return Error::success();
    }));
    return std::move(request_);
  }

private:
  loader::FlagTable flags() {
    const auto keep = [this](const Given &given) {
      request_.arguments.push_back({given.words.vec()});
      return Error::success();
    };
    const auto find_library = [this](const Given &given) {
      request_.arguments.push_back(
          {given.words.vec(), Language::None, given.source + given.value.str()});
      return Error::success();
    };
    loader::FlagTable table(loader::help_flags(request_.wants_help));
    table.add({
        {"--arch", Form::Value, "", "",
         [this](const Given &given) { return set_architecture(given.value); }},
        {"--print-command", Form::Switch, "", "", loader::set_switch(request_.wants_command)},
        {"--print-repairs", Form::Switch, "", "", loader::set_switch(request_.prints_repairs)},
        {"-x", Form::Joined, "", "",
         [this](const Given &given) { return set_language(given.value); }},
        {"-L", Form::Joined, "", "", find_library},
        {"-l", Form::Joined, "", "", find_library},
        {"-X", Form::PrefixAndNext, "", "", keep},
        {"-Xlinker", Form::Joined, "", "",
         [this](const Given &given) { return add_linker_words(given.value.str()); }},
        {"-Wl,", Form::Prefix, "", "",
         [this](const Given &given) {
           return add_linker_words(llvm::to_vector_of<std::string>(llvm::split(given.value, ',')));
         }},
    });
    for (const char *name : llvm::concat<const char *const>(k_common_options, k_other_options))
      table.add(Flag{name, Form::Joined, "", "", keep});
    for (const char *name : k_toolkit_options)
      table.add(Flag{name, Form::Value, "", "", [=, this](const Given &given) {
                       request_.arguments.push_back({{name + ("=" + given.value.str())}});
                       return Error::success();
                     }});
    for (const char *name : k_output_options)
      table.add(Flag{name, Form::Joined, "", "", [=, this](const Given &given) {
                       request_.outputs.emplace_back(given.value);
                       return keep(given);
                     }});
    return table;
  }

  Error set_architecture(StringRef name) {
    if (!request_.architecture.empty() && request_.architecture != name)
      return fail("an image is for one architecture; give --arch once");
    request_.architecture = name;
    return Error::success();
  }

  Error set_language(StringRef name) {
    language_ = name;
    if (name != "none" && language_of("", name) == Language::None)
      return fail("-x " + name + " is not supported; use c, c++, cuda or hip");
    return Error::success();
  }

  /// A library and a folder each become one argument, however they were spelt.
  Error add_linker_words(llvm::ArrayRef<std::string> typed) {
    Words words;
    GRIDTEST_TRY(expand_response_files(typed).moveInto(words));
    for (std::string word : words) {
      for (auto [long_name, name] : {std::pair{"--library-path", "-L"}, {"--library", "-l"}})
        if (StringRef(word).split('=').first == long_name)
          word = name + StringRef(word).split('=').second.str();
      word.insert(0, std::exchange(awaiting_value_, ""));
      if (word == "-l" || word == "-L")
        awaiting_value_ = word;
      else
        request_.arguments.push_back({{"-Xlinker", word}, Language::None, word});
    }
    return Error::success();
  }

  CompileRequest request_;
  std::string language_ = "none";
  std::string awaiting_value_;
};

} // namespace

llvm::Expected<CompileRequest> parse_compile_request(llvm::ArrayRef<std::string> words) {
  return Reader().read(words);
}

std::vector<Flag> compiler_flags(Words &passed) {
  std::vector<Flag> flags = {
      {"-O", Form::Prefix, "LEVEL",
       "For the compiler (-O2), as are -I, -D, -U, -include, "
       "-isystem,\n-std=, -W, -w, -f, -g, -m, -X, --cuda-path=, --rocm-path= and -nogpuinc",
       loader::pass_on(passed)},
      {"-w", Form::Switch, "", "", loader::pass_on(passed)},
      {"-nogpuinc", Form::Switch, "", "", loader::pass_on(passed)},
      {"-X", Form::PrefixAndNext, "", "", loader::pass_on(passed)}};
  for (const char *prefix : {"-std=", "-W", "-f", "-g", "-m", "--cuda-feature="})
    flags.push_back({prefix, Form::Prefix, "", "", loader::pass_on(passed)});
  for (const char *name : k_toolkit_options)
    flags.push_back({name, Form::Value, "", "", loader::pass_on(passed)});
  for (const char *name : k_common_options)
    flags.push_back({name, Form::Joined, "", "", loader::pass_on(passed)});
  return flags;
}

} // namespace gridtest::runner
