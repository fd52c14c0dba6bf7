// Turns the calls that -fsanitize=undefined makes into failed checks.
//
// Each passes a description of its place and types that only a host's runtime could read. All of
// that is constant, so the report is worded here, and the device adds only the values.
#include "gridtest/protocol/test_messages.h"
#include "gridtest/protocol/test_values.h"
#include "gridtest/shared_logic/source_files.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;
using protocol::Tag;

constexpr StringRef k_handler_prefix = "__ubsan_handle_";

/// A member of the description that is a type, or else one of these.
constexpr int k_no_value = 0, k_address = -1;

/// In `text`, $a and $b are the values, and $1 and $2 the types that those members name.
struct Handler {
  StringRef name;
  StringRef text;
  int types[2] = {};
  bool stops = false; ///< The thread would fault if it went on.
};

constexpr Handler k_handlers[] = {
    {"add_overflow", "$a + $b overflows $1", {1, 1}},
    {"sub_overflow", "$a - $b overflows $1", {1, 1}},
    {"mul_overflow", "$a * $b overflows $1", {1, 1}},
    {"negate_overflow", "the negation of $a overflows $1", {1}},
    {"divrem_overflow", "the division of $a by $b has no result in $1", {1, 1}},
    {"shift_out_of_bounds", "the shift of $a by $b is out of range for $1", {1, 2}},
    {"out_of_bounds", "the index $a is out of bounds for $1", {2}, true},
    {"type_mismatch_v1", "", {k_address}, true},
    {"float_cast_overflow", "$a is outside the range of $2", {1}},
    {"load_invalid_value", "$a is no value of $1", {1}},
    {"vla_bound_not_positive", "an array's length is $a", {1}, true},
    {"implicit_conversion", "the conversion from $1 to $2 changes $a to $b", {1, 2}},
    {"invalid_builtin", "a builtin is given an argument that it does not take, such as 0 for clz"},
    {"builtin_unreachable", "code that should be unreachable is reached", {}, true},
    {"missing_return", "a function ends without returning its value", {}, true},
    {"nonnull_arg", "an argument that must not be null is null"},
    {"nullability_arg", "an argument that must not be null is null"},
    {"nonnull_return_v1", "a function that must not return null does"},
    {"nullability_return_v1", "a function that must not return null does"},
    {"pointer_overflow", "pointer arithmetic on $a wraps around to $b", {k_address, k_address}},
    {"alignment_assumption", "$a lacks the alignment that is assumed of it", {k_address}},
};

const Constant *pointed_to(const Value *pointer) {
  const auto *global = dyn_cast<GlobalVariable>(pointer->stripPointerCasts());
  return global != nullptr && global->hasInitializer() ? global->getInitializer() : nullptr;
}

uint64_t integer_at(const Constant &record, unsigned member) {
  return cast<ConstantInt>(record.getAggregateElement(member))->getZExtValue();
}

/// A file, a line and a column, as clang keeps them for each `return` that it checks.
bool is_source_place(const GlobalVariable &global) {
  const auto *type = dyn_cast<StructType>(global.getValueType());
  return global.hasPrivateLinkage() && global.hasGlobalUnnamedAddr() && type != nullptr &&
         type->isLiteral() && type->getNumElements() == 3 && type->getElementType(0)->isPointerTy();
}

/// Clang's: a kind, the width with an integer's sign, and a quoted name.
struct ValueType {
  explicit ValueType(const Constant &type)
      : is_float(integer_at(type, 0) == 1), is_signed(!is_float && integer_at(type, 1) % 2 != 0),
        bits(is_float ? integer_at(type, 1) : 1U << std::min<uint64_t>(integer_at(type, 1) / 2, 8)),
        name(
            cast<ConstantDataArray>(type.getAggregateElement(2))->getAsString().split('\0').first) {
    // A bool, for one, is of no kind that clang describes.
    if (integer_at(type, 0) == UINT16_MAX)
      bits = 64;
  }

  bool is_float, is_signed;
  unsigned bits;
  StringRef name;
};

class Report {
public:
  Report(CallBase &call, const Handler &handler, const Constant &description)
      : call_(call), handler_(handler), description_(description), builder_(&call) {
    builder_.SetCurrentDebugLocation(location_for_call(call));
  }

  void emit(bool must_stop) {
    const Constant &place = *description_.getAggregateElement(0U);
    Constant *file = place.getAggregateElement(0U);
    StringRef path;
    getConstantStringInfo(file->stripPointerCasts(), path);
    // Libraries wrap and convert on purpose. Clang's own lane scans shift by a negative index.
    if ((is_defined() && shared_logic::is_library_file(path.str().c_str())) ||
        path.contains("/lib/clang/"))
      return;

    // threadIdx and its kin are objects without an address.
    if (handler_.text.empty() && type(1).name.contains("__cuda_builtin_"))
      return;

    uint32_t how = handler_.stops || must_stop ? protocol::k_sanitizer_stops : 0;
    SmallVector<Value *> arguments = {builder_.CreateAddrSpaceCast(file, builder_.getPtrTy()),
                                      builder_.getInt32(integer_at(place, 1)), text(), nullptr};
    // The handlers for a returned value get the place of the `return` as an argument.
    if (handler_.name.ends_with("return_v1"))
      for (const unsigned member : {0, 1})
        arguments[member] = builder_.CreateLoad(
            arguments[member]->getType(),
            builder_.CreateStructGEP(
                place.getType(),
                builder_.CreateIntToPtr(call_.getArgOperand(1), builder_.getPtrTy()), member));
    for (const unsigned index : {0, 1}) {
      const auto [tag, value] = operand(index);
      how |= static_cast<uint32_t>(tag) << 8 * index;
      append_values(arguments, builder_.CreateTrunc(value, builder_.getInt64Ty()),
                    builder_.CreateTrunc(builder_.CreateLShr(value, 64), builder_.getInt64Ty()));
    }
    arguments[3] = builder_.getInt32(how);
    const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
    builder_
        .CreateCall(call_.getModule()->getOrInsertFunction(
                        protocol::k_sanitizer_function,
                        FunctionType::get(builder_.getVoidTy(), types, false)),
                    arguments)
        ->setConvergent();
  }

private:
  ValueType type(unsigned member) const {
    return ValueType(*pointed_to(description_.getAggregateElement(member)));
  }

  /// Clang can also check for what is well defined, but often a mistake.
  bool is_defined() const {
    return handler_.name == "implicit_conversion" ||
           (handler_.text.contains("overflows") && !type(1).is_signed);
  }

  Value *constant(const Twine &pattern) {
    std::string text =
        (is_defined() ? "Sanitizer: " : "Undefined behaviour: ") + pattern.str() + ".";
    for (size_t at = 0; (at = text.find('$', at)) != text.npos;) {
      const char which = text[at + 1];
      const std::string piece = isDigit(which) ? type(which - '0').name.str()
                                               : std::string(1, static_cast<char>(which - 'a' + 1));
      text.replace(at, 2, piece);
      at += piece.size();
    }
    const unsigned space = call_.getDataLayout().getDefaultGlobalsAddressSpace();
    return builder_.CreateAddrSpaceCast(builder_.CreateGlobalString(text, "", space),
                                        builder_.getPtrTy());
  }

  /// One handler serves for every bad pointer. Its third member is the alignment's logarithm.
  Value *text() {
    if (!handler_.text.empty())
      return constant(handler_.text);
    const uint64_t alignment = uint64_t{1} << integer_at(description_, 2);
    Value *address = call_.getArgOperand(1);
    return builder_.CreateSelect(
        builder_.CreateIsNull(address), constant("a null pointer is used as $1"),
        builder_.CreateSelect(
            builder_.CreateIsNull(builder_.CreateAnd(address, alignment - 1)),
            constant("the object at $a is too small for $1"),
            constant("$a is misaligned for $1, which needs " + Twine(alignment) + " bytes")));
  }

  /// As 128 bits. Clang passes the address of a value that is wider than a pointer.
  std::pair<Tag, Value *> operand(unsigned index) {
    Type *wide = builder_.getInt128Ty();
    if (handler_.types[index] == k_no_value)
      return {Tag::None, ConstantInt::get(wide, 0)};
    Value *value = call_.getArgOperand(1 + index);
    if (handler_.types[index] == k_address)
      return {Tag::Pointer, builder_.CreateZExt(value, wide)};
    const ValueType its = type(handler_.types[index]);
    if (its.bits > 64)
      return {its.is_signed ? Tag::Signed128 : Tag::Unsigned128,
              builder_.CreateAlignedLoad(wide, builder_.CreateIntToPtr(value, builder_.getPtrTy()),
                                         Align(8))};
    value = builder_.CreateIntCast(builder_.CreateTrunc(value, builder_.getIntNTy(its.bits)), wide,
                                   its.is_signed);
    if (!its.is_float)
      return {its.is_signed ? Tag::Signed : Tag::Unsigned, value};
    return {its.bits == 64              ? Tag::FullDouble
            : its.bits == 32            ? Tag::ExactFloat
            : its.name.contains("bf16") ? Tag::BFloat
                                        : Tag::Half,
            value};
  }

  CallBase &call_;
  const Handler &handler_;
  const Constant &description_;
  IRBuilder<> builder_;
};

} // namespace

bool report_sanitizer_checks(Module &module) {
  bool changed = false;
  for (Function &function : make_early_inc_range(module)) {
    StringRef name = function.getName();
    if (!name.consume_front(k_handler_prefix) || !function.isDeclaration())
      continue;
    // A host's runtime writes to these places. As constants they lie where any access is valid.
    for (GlobalVariable &global : module.globals())
      if (name.contains("return_v1") && is_source_place(global))
        global.setConstant(true);
    const bool must_stop = name.consume_back("_abort");
    const auto *handler = find_if(k_handlers, [&](const Handler &row) { return row.name == name; });
    for (CallBase *call : calls_of(module, function.getName())) {
      const Constant *description =
          call->arg_empty() ? nullptr : pointed_to(call->getArgOperand(0));
      if (handler == std::end(k_handlers) || description == nullptr)
        refuse(*call, "the sanitizer's check '" + name + "' is not supported on a device");
      else
        Report(*call, *handler, *description).emit(must_stop);
      call->eraseFromParent();
    }
    changed = true;
  }
  return changed;
}

} // namespace gridtest::toolchain
