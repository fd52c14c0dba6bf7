// Loads a module's variables, finds what each kernel can reach, and starts launches.
#include "simulator/ptx/program.h"

#include "gridtest/protocol/test_records.h"
#include "gridtest/shared_logic/source_files.h"
#include "simulator/core/driver_support.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/formulas.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>
#include <set>

namespace gridtest::simulator::ptx {
namespace {

/// No memory is here, so a function's address can be called but not read.
constexpr uint64_t k_first_function_address = uint64_t{1} << 44;
constexpr uint64_t k_function_spacing = 16;

/// Between shared variables, so that an index that is a little out hits none.
constexpr uint64_t k_shared_gap = 256;

bool is_call(const Statement &statement) {
  return statement.mnemonic == "call" || statement.mnemonic.starts_with("call.");
}

template <typename Visit> void visit_names(const Statement &statement, Visit visit) {
  for (const Argument &argument : statement.arguments) {
    visit(argument);
    for (const Argument &part : argument.parts)
      visit(part);
  }
}

class PtxKernel final : public Kernel {
public:
  KernelCall call;

  std::unique_ptr<Warp> make_warp() override { return std::make_unique<PtxWarp>(call); }
};

void lay_out_shared(const Resources &resources, Launch &launch, KernelCall &call) {
  const uint64_t dynamic_bytes = launch.shared_bytes;
  uint64_t end = 0;
  bool has_dynamic = false;
  for (const Variable *variable : resources.shared) {
    if (!has_dynamic) {
      const uint64_t offset = align_up(end + k_shared_gap, std::max(variable->alignment, 128U));
      has_dynamic = variable->is_extern;
      end = offset + (has_dynamic ? dynamic_bytes : variable->size);
      launch.shared_objects.push_back({offset, end - offset, std::string(variable->name),
                                       variable == &reserved_shared_memory()});
    }
    call.shared_offsets.emplace_back(variable, launch.shared_objects.back().offset);
  }
  launch.shared_bytes = end;
}

} // namespace

const Variable &reserved_shared_memory() {
  static const Variable &k_variable = *new Variable{
      .name = "the driver's reserved memory", .space = StateSpace::Shared, .size = 1024};
  return k_variable;
}

std::vector<Slot> lay_out_parameters(const Function &kernel) {
  std::vector<Slot> slots;
  uint64_t end = 0;
  for (const Variable &parameter : kernel.parameters) {
    const uint64_t offset = align_up(end, parameter.alignment);
    end = std::min<uint64_t>(offset + parameter.size, INT32_MAX);
    slots.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size)});
  }
  slots.push_back({static_cast<uint32_t>(end), 0});
  return slots;
}

std::string Program::parse() {
  std::string error = parse_module(text_, module_);
  entries_ = std::vector<Entry>(module_.functions.size());
  addresses_.resize(module_.variables.size());
  return error.empty() ? check_symbols() : error;
}

std::string Program::check_symbols() const {
  const auto undefined = [](std::string_view name) {
    return "'" + std::string(name) + "' is not defined";
  };
  for (const Function &function : module_.functions) {
    const Function &meant = module_.functions[module_.find(function.name, function.unit)->index];
    if (!meant.is_defined && !is_driver_function(function.name))
      return undefined(function.name);
  }
  for (const Variable &variable : module_.variables) {
    if (variable.is_extern && variable.space != StateSpace::Shared)
      return undefined(variable.name);
    for (const Relocation &relocation : variable.relocations) {
      const Symbol *found = module_.find(relocation.symbol, variable.unit);
      if (found == nullptr)
        return undefined(relocation.symbol);
      if (!found->is_function && module_.variables[found->index].space == StateSpace::Shared)
        return "'" + std::string(variable.name) + "' starts with an address of shared memory";
    }
  }
  return "";
}

bool Program::load(uint64_t devices) {
  std::vector<std::shared_ptr<Allocation>> allocations(module_.variables.size());
  for (size_t index = 0; index < allocations.size(); ++index) {
    const Variable &variable = module_.variables[index];
    if (variable.space == StateSpace::Shared)
      continue;
    const uint64_t size = std::max<uint64_t>(variable.size, 1);
    allocations[index] =
        memory().allocate({.size = size,
                           .placement = variable.is_managed ? Placement::Host : Placement::Device,
                           .name = std::string(variable.name),
                           .zeroed = true,
                           .read_only_bytes = variable.space == StateSpace::Constant ? size : 0,
                           .devices = devices,
                           .is_managed = variable.is_managed});
    if (!allocations[index])
      return false;
    addresses_[index] = allocations[index]->base();
  }
  for (size_t index = 0; index < allocations.size(); ++index) {
    const Variable &variable = module_.variables[index];
    if (variable.initial.empty())
      continue;
    std::byte *bytes = allocations[index]->bytes(0, variable.initial.size());
    std::memcpy(bytes, variable.initial.data(), variable.initial.size());
    for (const Relocation &relocation : variable.relocations) {
      const uint64_t value =
          (address_of(*module_.find(relocation.symbol, variable.unit)) + relocation.addend) >>
          8 * relocation.first_byte;
      std::memcpy(bytes + relocation.offset, &value, relocation.bytes);
    }
  }
  if (LineCounts::are_wanted())
    count_lines();
  return true;
}

void Program::count_lines() {
  std::vector<uint64_t> pcs;
  for (const Function &function : module_.functions) {
    if (!function.is_defined)
      continue;
    const Body &whole = body(function);
    std::set<size_t> joins;
    for (const Label &label : whole.labels)
      joins.insert(label.statement);
    const Location *before = nullptr;
    for (size_t index = 0; index < whole.statements.size(); ++index)
      if (const Statement &statement = whole.statements[index];
          statement.line != 0 && (std::exchange(before, statement.location) != statement.location ||
                                  joins.contains(index)))
        pcs.push_back(reinterpret_cast<uintptr_t>(&statement));
  }
  line_counts_.open(*this, pcs);
}

void Program::unload() {
  for (uint64_t &address : addresses_)
    if (address != 0)
      memory().release(std::exchange(address, 0));
}

uint64_t Program::address_of(Symbol symbol) const {
  return symbol.is_function ? k_first_function_address + symbol.index * k_function_spacing
                            : addresses_[symbol.index];
}

const Function *Program::function_at(uint64_t address) const {
  const uint64_t index = (address - k_first_function_address) / k_function_spacing;
  return address % k_function_spacing == 0 && index < module_.functions.size()
             ? &module_.functions[index]
             : nullptr;
}

uint64_t Program::constant_bytes() const {
  uint64_t bytes = 0;
  for (const Variable &variable : module_.variables)
    if (variable.space == StateSpace::Constant)
      bytes = align_up(bytes, variable.alignment) + variable.size;
  return bytes;
}

const Body &Program::body(const Function &function) {
  Entry &known = entry(function);
  if (known.body)
    return *known.body;
  known.body = std::make_unique<Body>();
  if (const std::string error = parse_body(module_, function, *known.body); !error.empty())
    known.error = "this PTX: " + error;
  if (!known.error.empty())
    *known.body = {};
  return *known.body;
}

uint64_t Program::local_bytes(const Function &function) {
  const std::lock_guard lock(mutex_);
  uint64_t bytes = 0;
  for (const Variable &variable : body(function).variables)
    bytes += variable.space == StateSpace::Local ? variable.size : 0;
  return bytes;
}

std::vector<const Function *> Program::address_taken_functions() {
  std::vector<const Function *> taken;
  for (const Variable &variable : module_.variables)
    for (const Relocation &relocation : variable.relocations)
      if (const Symbol symbol = *module_.find(relocation.symbol, variable.unit); symbol.is_function)
        taken.push_back(&module_.functions[symbol.index]);
  for (const Function &function : module_.functions)
    for (const Statement &statement : body(function).statements)
      if (!is_call(statement))
        visit_names(statement, [&](const Argument &name) {
          if (name.kind == Argument::Kind::Function)
            taken.push_back(&module_.functions[name.index]);
        });
  std::erase_if(taken, [](const Function *function) { return function->is_kernel; });
  return taken;
}

// As in the vendor's assembler, a kernel that calls through a pointer is charged for every function
// whose address is taken.
const Resources &Program::resources(const Function &kernel) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Resources> &known = entry(kernel).resources;
  if (known)
    return *known;
  known = std::make_unique<Resources>();
  if (!mentions_shared_)
    mentions_shared_ = text_.find(".shared") != std::string::npos;
  if (!*mentions_shared_)
    return *known;

  std::vector<const Function *> pending;
  std::vector<const Variable *> dynamic;
  std::set<const void *> seen;
  const auto reach = [&](const Function *function) {
    if (seen.insert(function).second)
      pending.push_back(function);
  };
  const auto use = [&](const Variable &variable) {
    if (variable.space == StateSpace::Shared && seen.insert(&variable).second)
      (variable.is_extern ? dynamic : known->shared).push_back(&variable);
  };
  bool calls_pointers = false;
  for (reach(&kernel); !pending.empty();) {
    const Body &reached = body(*pending.back());
    pending.pop_back();
    std::ranges::for_each(reached.variables, use);
    for (const Statement &statement : reached.statements)
      visit_names(statement, [&](const Argument &name) {
        if (name.kind == Argument::Kind::Variable)
          use(module_.variables[name.index]);
        else if (name.kind == Argument::Kind::Special &&
                 name.name.starts_with(k_reserved_shared_register))
          use(reserved_shared_memory());
        else if (name.kind == Argument::Kind::Function && is_call(statement))
          reach(&module_.functions[name.index]);
        else if (name.kind == Argument::Kind::Register && is_call(statement) &&
                 !std::exchange(calls_pointers, true))
          std::ranges::for_each(address_taken_functions(), reach);
      });
  }
  known->shared.insert(known->shared.end(), dynamic.begin(), dynamic.end());
  for (const Variable *variable : known->shared)
    if (!variable->is_extern && variable != &reserved_shared_memory())
      known->static_shared_bytes =
          align_up(known->static_shared_bytes, variable->alignment) + variable->size;
  return *known;
}

const Routine &Program::decode(const Function &function, Mode mode) {
  const std::lock_guard lock(mutex_);
  Entry &known = entry(function);
  std::unique_ptr<Routine> &routine = known.routines[static_cast<int>(mode)];
  if (routine)
    return *routine;
  routine = std::make_unique<Routine>();
  routine->function = &function;
  const Body &parsed = body(function);
  routine->error = known.error;
  if (routine->error.empty())
    Decoder(*this, parsed, mode, *routine).decode();
  unfused_.emplace_back(routine.get(), mode);
  if (fusion::fuses_at_once())
    fuse_locked();
  known.published[static_cast<int>(mode)] = routine.get();
  return *routine;
}

bool Program::may_copy_asynchronously() const {
  const std::lock_guard lock(mutex_);
  if (!mentions_copies_)
    mentions_copies_ = text_.find("cp.") != std::string::npos;
  return *mentions_copies_;
}

void Program::fuse() {
  const std::lock_guard lock(mutex_);
  fuse_locked();
}

void Program::fuse_locked() {
  for (const auto &[routine, mode] : std::exchange(unfused_, {}))
    add_to(fuser_, *routine, mode);
  fuser_.finish();
}

Outcome Program::run(const Function &kernel, Launch launch, std::vector<std::byte> parameters,
                     DriverHeap &heap) {
  const Routine &entry = routine(kernel, mode_for(launch.threads.count(), false));
  if (!entry.error.empty() || kernel.needs_clusters) {
    report(protocol::FindingKind::Unsupported,
           "The simulator does not support " + (kernel.needs_clusters ? "clusters" : entry.error) +
               ".");
    return {Termination::Unsupported};
  }

  static std::atomic<uint64_t> launches = 0;
  PtxKernel ptx_kernel;
  KernelCall &call = ptx_kernel.call;
  call = {this, &kernel, std::move(parameters), 0, launch.shared_bytes, {}, &heap, ++launches};
  lay_out_shared(resources(kernel), launch, call);
  if (entry.takes_parameter_address && !call.parameters.empty()) {
    const uint64_t size = call.parameters.size();
    if (const auto copy = memory().allocate(
            {.size = size, .name = "the kernel's parameters", .read_only_bytes = size})) {
      call.parameter_address = copy->base();
      memory().write(copy->base(), call.parameters.data(), size);
    }
  }
  if (launch.is_cooperative)
    if (const auto workspace =
            memory().allocate({.size = 64, .name = "the grid's barrier", .zeroed = true}))
      call.workspace_address = workspace->base();
  launch.kernel = &ptx_kernel;
  launch.code = shared_from_this();
  const Outcome outcome = run_grid(launch);
  for (const uint64_t address : {call.parameter_address, call.workspace_address})
    if (address != 0)
      memory().release(address);
  return outcome;
}

const FactTable *Program::facts() const {
  std::call_once(facts_read_, [this] { facts_.emplace(text_); });
  return facts_ ? &*facts_ : nullptr;
}

Fact Program::fact(uint64_t pc) const {
  const auto *statement = reinterpret_cast<const Statement *>(pc);
  // What the back end makes up is a copy, or the like.
  if (statement->location != nullptr && statement->line == 0)
    return {Role::Speculative};
  return facts()->find(statement->line, statement->column);
}

void Program::describe(uint64_t pc, std::vector<SourceFrame> &frames) const {
  const auto *statement = reinterpret_cast<const Statement *>(pc);
  if (statement == nullptr)
    return;
  if (const uint32_t inlined = fact(pc).frames; inlined != 0) {
    facts()->describe(inlined, frames);
    // The outermost is the function itself, unless that is Gridtest's own.
    if (const std::string_view name = statement->function->name;
        name.find(frames.back().function) != name.npos ||
        name.starts_with(protocol::k_test_kernel_prefix))
      frames.back().function = statement->function->name;
    return;
  }
  const Unit &unit = module_.units[statement->function->unit];
  const auto frame_at = [&](const Location *location) {
    SourceFrame frame{.function = std::string(statement->function->name)};
    if (location == nullptr)
      return frame;
    if (const auto name = unit.strings.find(location->function); name != unit.strings.end())
      frame.function = name->second;
    if (const auto file = unit.files.find(location->file); file != unit.files.end())
      frame = {frame.function, file->second, location->line};
    return frame;
  };
  const Location *location = statement->location;
  frames.push_back(frame_at(location));
  while (location != nullptr && location->inlined_at != nullptr)
    frames.push_back(frame_at(location = location->inlined_at));

  // Under nvcc's -G, and from clang alone, a line table does not say where a library's code was
  // inlined. The last line of the user's before it is nearly always the place.
  if (!shared_logic::is_library_file(frames.back().file.c_str()) || location != statement->location)
    return;
  const Body &body = *entries_[statement->function - module_.functions.data()].body;
  for (const Statement *before = statement; before-- != body.statements.data();)
    if (std::exchange(location, before->location) != before->location)
      if (SourceFrame frame = frame_at(location);
          frame.line != 0 && !shared_logic::is_library_file(frame.file.c_str()))
        return frames.push_back(std::move(frame));
}

} // namespace gridtest::simulator::ptx
