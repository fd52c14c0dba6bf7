// Runs cases on a device, through the entry points of an image that registers kernels.
//
// The host builds the call's record and its tensors, so no element passes through a host call. The
// poison and the guard bands are the host's too, and work on hardware as on the simulator. Of the
// record that comes back, only what planning adds is used, and that is checked first.
#include "gridtest/kernel_data/kernel_calls.h"
#include "kernels/cases/subject.h"
#include "loader/reporters/console.h"
#include "loader/support/error.h"
#include "loader/test_execution/checked_launch.h"

#include <cstring>

namespace gridtest::cases {
namespace {

using kernel_data::k_guard_bytes;
using kernel_data::KernelRecord;
using kernel_data::TensorView;
using llvm::Error;
using llvm::StringRef;
using loader::append_bounded;
using loader::Ending;
using loader::fail;

constexpr loader::Grid k_default_grid{.blocks = {4, 1, 1}, .threads = {128, 1, 1}};
/// A session frees its blocks only when it starts again.
constexpr uint64_t k_bytes_between_starts = uint64_t{256} << 20;

template <size_t Size> std::string text_of(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

template <size_t Size> Error copy_name(char (&field)[Size], StringRef name, const char *what) {
  if (name.size() >= Size || name.contains('\0'))
    return fail(llvm::Twine(what) + " must have at most " + llvm::Twine(Size - 1) + " characters");
  llvm::copy(name, field);
  return Error::success();
}

llvm::Expected<KernelRecord> record_of(const Case &it) {
  KernelRecord record;
  GRIDTEST_TRY(copy_name(record.kernel, it.description.kernel, "'kernel'"));
  if (it.inputs.size() > kernel_data::k_max_tensors ||
      it.description.attributes.size() > kernel_data::k_max_attributes)
    return fail("'ifm_file' and 'attributes' may have at most 8 items each on a device");
  for (const auto &[name, value] : it.description.attributes) {
    kernel_data::Attribute &attribute = record.attributes[record.attribute_count++];
    GRIDTEST_TRY(copy_name(attribute.name, name, "each name in 'attributes'"));
    if (value.getAsBoolean())
      attribute.set(static_cast<int64_t>(*value.getAsBoolean()));
    else if (!value.getAsNumber())
      return fail("'attributes." + name + "' must be a number, true or false");
    else if ((*value.getAsNumber() < 0x1p63 || value.getAsUINT64()) && value.getAsInteger())
      attribute.set(*value.getAsInteger());
    else
      attribute.set(*value.getAsNumber());
  }
  return record;
}

bool is_sound(const TensorView &tensor) {
  return tensor.type < ElementType::Count && tensor.shape.fits(tensor.type);
}

Array poisoned_array(const TensorView &planned, const Array *expected) {
  Array array(planned.type, planned.shape);
  const bool alike =
      expected && expected->type() == planned.type && expected->shape() == planned.shape;
  const TensorView view = array.view(), wanted = alike ? expected->view() : view;
  for (int64_t index = 0, count = array.count(); index < count; ++index)
    view.set_bits(index, poison_unlike(view.type, wanted.bits(index)));
  return array;
}

class DeviceSubject final : public Subject, loader::Listener {
public:
  DeviceSubject(loader::Image image, const loader::Options &options,
                std::optional<loader::Grid> grid, loader::WorkerProcess &worker)
      : image_(std::move(image)), session_(image_, options, worker), grid_(grid),
        timeout_s_(options.timeout_s.value_or(k_default_case_timeout_s)) {
    session_.silence();
  }

  llvm::Expected<Answer> run(const Case &it) override {
    KernelRecord record;
    GRIDTEST_TRY(record_of(it).moveInto(record));
    const loader::Grid grid = grid_.value_or(it.description.grid.value_or(k_default_grid));
    answer_ = {.poisoned = true};
    printed_.clear();
    traceable_ = false;
    GRIDTEST_TRY(start_if_needed());
    sound_ = false;
    if (answer_.faults.empty())
      GRIDTEST_TRY(call(it, record, grid));
    if (session_.alive())
      GRIDTEST_TRY(session_.mark_scope(false, *this));
    sound_ = answer_.faults.empty();
    return std::move(answer_);
  }

  std::string explain() override {
    std::string text = printed_.empty() ? "" : "It printed:\n" + std::exchange(printed_, "");
    if (traceable_ && session_.alive())
      llvm::consumeError(launch("the trace printer", kernel_data::k_trace_entry, {}).takeError());
    // A kernel that is wrong may have written anywhere.
    sound_ = false;
    return text + (printed_.empty() ? "" : "Its trace:\n" + printed_);
  }

  std::string name() const override {
    return session_.device().processor.empty() ? "" : session_.device().description();
  }

private:
  Error on_output(loader::OutputStream, StringRef text) override {
    append_bounded(printed_, text);
    return Error::success();
  }

  void on_finding(const loader::Finding &finding) override {
    if (finding.kind == protocol::FindingKind::Suppressed) {
      ++answer_.suppressed;
      return;
    }
    append_bounded(findings_, finding.shown());
    if (finding.kind == protocol::FindingKind::Checker)
      append_bounded(answer_.faults, std::exchange(findings_, ""));
  }

  Error start_if_needed() {
    if (!image_.find_kernel(kernel_data::k_plan_entry))
      return fail(image_.path() + " registers no kernel; see GRIDTEST_KERNEL");
    uint32_t version = 0;
    if (const loader::Global *global = image_.find_global(kernel_data::k_kernel_version_symbol))
      if (auto bytes = llvm::expectedToOptional(image_.initial_bytes(*global)))
        std::memcpy(&version, bytes->data(), std::min(bytes->size(), sizeof version));
    if (version != kernel_data::k_kernel_call_version)
      return fail(image_.path() + " was built with another release of Gridtest; build it again");

    if (sound_ && session_.alive() && allocated_ < k_bytes_between_starts)
      return Error::success();
    // One compilation of PTX serves many cases, so it leaves registers for the largest block.
    session_.expect_block(1024);
    GRIDTEST_TRY(session_.start());
    allocated_ = 0;
    GRIDTEST_TRY(session_.allocate_zeroed(sizeof(KernelRecord)).moveInto(record_address_));
    return watch_launch(
               "a constructor", {},
               [&](Listener &listener) { return session_.run_begin(timeout_s_, listener); })
        .takeError();
  }

  /// Returns whether the launch completed. If not, that is among the answer's faults.
  llvm::Expected<bool> watch_launch(const std::string &what, const loader::Grid &grid,
                                    llvm::function_ref<loader::Outcome(Listener &)> start) {
    findings_.clear();
    const loader::Outcome outcome = loader::launch_with_checks(
        image_, session_, grid, *this, start, [&](const loader::Entry &entry) {
          append_bounded(entry.is_skip() ? printed_ : answer_.faults, loader::entry_text(entry));
          return Error::success();
        });
    if (outcome.ending == Ending::Completed)
      return true;
    if (llvm::is_contained(
            {Ending::Refused, Ending::Unsupported, Ending::Broken, Ending::Interrupted},
            outcome.ending))
      return fail(findings_ + outcome.detail);
    answer_.faults += findings_ + "In " + what + ", the device " +
                      (outcome.ending == Ending::Exited ? "exited" : outcome.detail) + ".\n";
    return false;
  }

  llvm::Expected<bool> launch(const std::string &what, const char *entry, const loader::Grid &grid,
                              std::optional<uint32_t> phase = {}) {
    loader::Launch launch{.kernel = entry,
                          .grid = grid,
                          .arguments = {loader::bytes_of(record_address_)},
                          .timeout_s = timeout_s_};
    if (phase)
      launch.arguments.push_back(loader::bytes_of(*phase));
    return watch_launch(what, grid, [&](Listener &to) { return session_.launch(launch, to); });
  }

  /// Puts an array on the device, between guard bands.
  llvm::Expected<TensorView> upload(const Array &array) {
    std::string block(array.bytes().size() + 2 * k_guard_bytes, '\0');
    uint64_t address = 0;
    GRIDTEST_TRY(session_.allocate_zeroed(block.size()).moveInto(address));
    allocated_ += block.size();
    llvm::copy(array.bytes(), block.begin() + k_guard_bytes);
    kernel_data::fill_guards({array.type(), array.shape(), &block[k_guard_bytes]},
                             salt_of(address));
    GRIDTEST_TRY(session_.write(address, block));
    return TensorView{array.type(), array.shape(),
                      reinterpret_cast<void *>(address + k_guard_bytes)};
  }

  llvm::Expected<Array> download(const TensorView &tensor, const std::string &name) {
    const uint64_t address = reinterpret_cast<uintptr_t>(tensor.elements) - k_guard_bytes;
    std::string block;
    GRIDTEST_TRY(session_.read(address, tensor.bytes() + 2 * k_guard_bytes).moveInto(block));
    const TensorView copy{tensor.type, tensor.shape, &block[k_guard_bytes]};
    if (const kernel_data::GuardDamage damage = inspect_guards(copy, salt_of(address));
        damage.any())
      answer_.faults += name + " " + describe_damage(damage) + ".\n";
    Array array(tensor.type, tensor.shape);
    std::memcpy(array.view().elements, copy.elements, tensor.bytes());
    return array;
  }

  static uint64_t salt_of(uint64_t address) { return kernel_data::random_word(address, 0); }

  Error write_record(const KernelRecord &record) {
    return session_.write(record_address_,
                          {reinterpret_cast<const char *>(&record), sizeof record});
  }

  /// Returns whether the kernel took the inputs.
  llvm::Expected<bool> plan(KernelRecord &record) {
    GRIDTEST_TRY(write_record(record));
    bool completed = false;
    GRIDTEST_TRY(launch("the shape function", kernel_data::k_plan_entry, {}).moveInto(completed));
    if (!completed)
      return false;
    std::string bytes;
    GRIDTEST_TRY(session_.read(record_address_, sizeof record).moveInto(bytes));
    constexpr size_t k_planned = offsetof(KernelRecord, plan);
    bytes.copy(reinterpret_cast<char *>(&record) + k_planned, sizeof record - k_planned, k_planned);
    if (record.plan == kernel_data::Plan::UnknownKernel)
      return fail("'kernel' is " + text_of(record.kernel) + ", but " + image_.path() +
                  " has only " + text_of(record.reason) + "; --kernels names others");
    if (record.plan == kernel_data::Plan::Refused) {
      answer_.refused = true;
      answer_.rule = text_of(record.rule);
      answer_.reason = text_of(record.reason);
      return false;
    }
    if (record.plan == kernel_data::Plan::Accepted &&
        record.phases <= kernel_data::k_max_kernel_phases &&
        record.output_count <= kernel_data::k_max_tensors && is_sound(record.scratch) &&
        std::all_of(record.outputs, record.outputs + record.output_count, is_sound))
      return true;
    answer_.faults += "The shape function damaged the call's record.\n";
    return false;
  }

  Error call(const Case &it, KernelRecord &record, const loader::Grid &grid) {
    GRIDTEST_TRY(session_.mark_scope(true, *this));
    for (const Array &input : it.inputs)
      GRIDTEST_TRY(upload(input).moveInto(record.inputs[record.input_count++]));
    bool going = false;
    GRIDTEST_TRY(plan(record).moveInto(going));
    // A kernel that takes inputs which it should refuse has failed already, and might hang on them.
    if (!going || it.description.expected_failure)
      return Error::success();

    for (uint32_t index = 0; index < record.output_count; ++index) {
      const Array *const expected = index < it.expected.size() ? &it.expected[index] : nullptr;
      TensorView &output = record.outputs[index];
      GRIDTEST_TRY(upload(poisoned_array(output, expected)).moveInto(output));
    }
    GRIDTEST_TRY(upload(poisoned_array(record.scratch, nullptr)).moveInto(record.scratch));
    GRIDTEST_TRY(write_record(record));
    traceable_ = true;
    for (uint32_t phase = 0; going && phase < record.phases; ++phase)
      GRIDTEST_TRY(launch("phase " + std::to_string(phase), kernel_data::k_run_entry, grid, phase)
                       .moveInto(going));
    return going ? collect(it, record) : Error::success();
  }

  Error collect(const Case &it, const KernelRecord &record) {
    for (uint32_t index = 0; index < record.output_count; ++index) {
      const std::vector<std::string> &names = it.description.ofm_name;
      const std::string name = index < names.size() ? names[index] : std::to_string(index);
      GRIDTEST_TRY(download(record.outputs[index], "Output " + name)
                       .moveInto(answer_.outputs.emplace_back()));
    }
    for (uint32_t index = 0; index < record.input_count; ++index) {
      const std::string name = "Input " + it.description.ifm_name[index];
      Array after;
      GRIDTEST_TRY(download(record.inputs[index], name).moveInto(after));
      if (after.bytes() != it.inputs[index].bytes())
        answer_.faults += name + " was changed.\n";
    }
    return download(record.scratch, "The scratch tensor").takeError();
  }

  loader::Image image_;
  loader::Session session_;
  std::optional<loader::Grid> grid_;
  double timeout_s_;

  bool sound_ = false; ///< Whether the next case can use the device as the last one left it.
  uint64_t allocated_ = 0;
  uint64_t record_address_ = 0;

  Answer answer_;
  bool traceable_ = false;
  std::string printed_;
  std::string findings_; ///< Of this launch, that are not among the faults yet.
};

} // namespace

std::unique_ptr<Subject> device_subject(loader::Image image, const loader::Options &options,
                                        std::optional<loader::Grid> grid,
                                        loader::WorkerProcess &worker) {
  return std::make_unique<DeviceSubject>(std::move(image), options, grid, worker);
}

} // namespace gridtest::cases
