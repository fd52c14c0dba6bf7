// Reads the MessagePack note of an AMD code object. No driver query gives a kernel's wave width,
// its largest workgroup or the places of its hidden arguments.
//
// The note is read as a stream: LLVM's document class stops the process on some malformed input.
#include "loader/image/readers.h"
#include "loader/support/error.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/BinaryFormat/MsgPackReader.h"

namespace gridtest::loader {
namespace {

using llvm::msgpack::Object;
using llvm::msgpack::Type;

/// After the first fault every read does nothing, and `ok` says so.
class NoteReader {
public:
  explicit NoteReader(llvm::StringRef note) : reader_(note) {}
  bool ok() const { return ok_; }

  llvm::StringRef text() { return next_is(Type::String) ? object_.Raw : ""; }

  bool flag() { return next_is(Type::Boolean) && object_.Bool; }

  uint32_t number() {
    ok_ = next() && (object_.Kind == Type::UInt || object_.Kind == Type::Int) &&
          object_.UInt <= UINT32_MAX;
    return ok_ ? object_.UInt : 0;
  }

  void array(llvm::function_ref<void()> element) {
    for (size_t left = next_is(Type::Array) ? object_.Length : 0; left && ok_; --left)
      element();
  }

  /// `value` must read or skip one value.
  void map(llvm::function_ref<void(llvm::StringRef key)> value) {
    for (size_t left = next_is(Type::Map) ? object_.Length : 0; left && ok_; --left)
      value(text());
  }

  void skip() {
    for (uint64_t left = 1; left && next(); --left)
      if (object_.Kind == Type::Array || object_.Kind == Type::Map)
        left += object_.Length * (object_.Kind == Type::Map ? 2 : 1);
  }

private:
  bool next() { return ok_ = ok_ && llvm::expectedToOptional(reader_.read(object_)) == true; }
  bool next_is(Type kind) { return ok_ = next() && object_.Kind == kind; }

  llvm::msgpack::Reader reader_;
  Object object_;
  bool ok_ = true;
};

KernelArgument read_argument(NoteReader &note) {
  KernelArgument argument;
  note.map([&](llvm::StringRef key) {
    if (key == ".value_kind")
      argument.kind = note.text();
    else if (key == ".offset")
      argument.offset = note.number();
    else if (key == ".size")
      argument.size = note.number();
    else
      note.skip();
  });
  return argument;
}

Kernel read_kernel(NoteReader &note, uint32_t &lanes) {
  Kernel kernel;
  note.map([&](llvm::StringRef key) {
    if (key == ".name")
      kernel.name = note.text();
    else if (key == ".max_flat_workgroup_size")
      kernel.max_threads = note.number();
    else if (key == ".vgpr_count")
      kernel.vector_registers = note.number();
    else if (key == ".sgpr_count")
      kernel.scalar_registers = note.number();
    else if (key == ".uses_dynamic_stack")
      kernel.has_dynamic_stack = note.flag();
    else if (key == ".wavefront_size")
      lanes = note.number();
    else if (key == ".args")
      note.array([&] { kernel.arguments.push_back(read_argument(note)); });
    else
      note.skip();
  });
  return kernel;
}

} // namespace

llvm::Error read_amd_metadata(llvm::StringRef bytes, ImageContents &contents) {
  NoteReader note(bytes);
  bool one_width = true;
  note.map([&](llvm::StringRef key) {
    if (key == "amdhsa.target") {
      llvm::StringRef target = note.text().split("--").second;
      contents.processor = target.split(':').first;
      contents.features = target.substr(contents.processor.size());
    } else if (key == "amdhsa.kernels") {
      note.array([&] {
        uint32_t lanes = 0;
        contents.kernels.push_back(read_kernel(note, lanes));
        one_width &= contents.kernels.size() == 1 || lanes == contents.lanes;
        contents.lanes = lanes;
      });
    } else {
      note.skip();
    }
  });
  if (!note.ok() || (contents.lanes != 32 && contents.lanes != 64))
    return fail("its metadata is malformed");
  return one_width ? llvm::Error::success() : fail("its kernels differ in wave width");
}

} // namespace gridtest::loader
