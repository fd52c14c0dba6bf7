// The pass that gives each test a kernel and a record.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace gridtest::toolchain {

/// Must run before any optimisation. Returns whether it changed the module.
bool export_tests(llvm::Module &module);

} // namespace gridtest::toolchain
