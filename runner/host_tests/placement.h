// Chooses the device for a host program, and takes a job slot there.
#pragma once

#include "loader/host_programs/simulation.h"
#include "loader/options.h"
#include "loader/worker/job_slot.h"

namespace gridtest::runner {

struct Placement {
  loader::JobSlot slot;
  std::string device;                           ///< For reports.
  std::optional<loader::Simulation> simulation; ///< Nothing on a GPU.
};

/// Changes the command so that it runs there. `processor` is empty unless the user has named one.
llvm::Expected<Placement> place_program(const loader::ProgramCode &code,
                                        const std::string &processor, loader::Options options,
                                        loader::HostCommand &command);

} // namespace gridtest::runner
