// Lets CMake read what it has compiled into a PTX image.
//
// To learn a type's size or the byte order, it builds a program with a string such as
// "INFO:size[00008]" and searches the file. PTX spells a string as numbers, so each of that form is
// repeated in a comment.
#include "toolchain/plugin/passes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

namespace gridtest::toolchain {

bool show_info_strings(llvm::Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  const llvm::Regex form("^INFO:[a-z_]+\\[[A-Za-z0-9_. -]*\\]( key\\[[A-Za-z0-9_]*\\])?$");
  bool changed = false;
  for (const llvm::GlobalVariable &global : module.globals()) {
    const auto *bytes = llvm::dyn_cast_or_null<llvm::ConstantDataArray>(
        global.hasInitializer() ? global.getInitializer() : nullptr);
    const llvm::StringRef text = bytes ? bytes->getRawDataValues().rtrim('\0') : "";
    if (text.starts_with("INFO:") && form.match(text)) {
      module.appendModuleInlineAsm("// " + text.str());
      changed = true;
    }
  }
  return changed;
}

} // namespace gridtest::toolchain
