// What the two halves of the HSA back end share. Only the public API is used, so that any
// implementation of it can stand beneath.
#pragma once

#include "loader/backends/driver.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>

#define GRIDTEST_HSA_FUNCTIONS(X)                                                                  \
  X(hsa_init)                                                                                      \
  X(hsa_shut_down)                                                                                 \
  X(hsa_status_string)                                                                             \
  X(hsa_system_get_info)                                                                           \
  X(hsa_iterate_agents)                                                                            \
  X(hsa_agent_get_info)                                                                            \
  X(hsa_agent_iterate_isas)                                                                        \
  X(hsa_isa_get_info_alt)                                                                          \
  X(hsa_code_object_reader_create_from_memory)                                                     \
  X(hsa_code_object_reader_destroy)                                                                \
  X(hsa_executable_create_alt)                                                                     \
  X(hsa_executable_load_agent_code_object)                                                         \
  X(hsa_executable_freeze)                                                                         \
  X(hsa_executable_destroy)                                                                        \
  X(hsa_executable_get_symbol_by_name)                                                             \
  X(hsa_executable_symbol_get_info)                                                                \
  X(hsa_memory_copy)                                                                               \
  X(hsa_queue_create)                                                                              \
  X(hsa_queue_destroy)                                                                             \
  X(hsa_queue_add_write_index_relaxed)                                                             \
  X(hsa_queue_load_read_index_scacquire)                                                           \
  X(hsa_signal_create)                                                                             \
  X(hsa_signal_destroy)                                                                            \
  X(hsa_signal_store_screlease)                                                                    \
  X(hsa_signal_wait_scacquire)                                                                     \
  X(hsa_amd_agent_iterate_memory_pools)                                                            \
  X(hsa_amd_memory_pool_get_info)                                                                  \
  X(hsa_amd_memory_pool_allocate)                                                                  \
  X(hsa_amd_memory_pool_free)                                                                      \
  X(hsa_amd_memory_fill)                                                                           \
  X(hsa_amd_agents_allow_access)                                                                   \
  X(hsa_amd_register_system_event_handler)

/// Calls a function of `hsa_`, and turns its status into an error that names it.
#define GRIDTEST_HSA(function, ...) hsa_.check(hsa_.function(__VA_ARGS__), #function)

namespace gridtest::loader {

struct Hsa {
#define GRIDTEST_HSA_POINTER(name) decltype(&::name) name = nullptr; // NOLINT(*-macro-*)
  GRIDTEST_HSA_FUNCTIONS(GRIDTEST_HSA_POINTER)
#undef GRIDTEST_HSA_POINTER

  std::string describe(hsa_status_t status) const;
  llvm::Error check(hsa_status_t status, const llvm::Twine &call) const;

  /// `attribute` is one of HSA's own or one of AMD's.
  llvm::Error query(hsa_agent_t agent, int attribute, void *value) const {
    return check(hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), value),
                 "hsa_agent_get_info");
  }

  /// An iteration callback that appends to a vector.
  template <class Item> static hsa_status_t collect(Item item, void *items) {
    static_cast<std::vector<Item> *>(items)->push_back(item);
    return HSA_STATUS_SUCCESS;
  }
};

/// A kernel that fails never completes its signal. The runtime tells one of two callbacks instead,
/// on a thread of its own, and they leave the news here.
struct HsaAlarm {
  const Hsa *hsa = nullptr;
  std::atomic<uint64_t> signals[2] = {}; ///< The handles that launches wait on, by queue.
  std::atomic<hsa_status_t> status = HSA_STATUS_SUCCESS;
  std::atomic<uint64_t> fault_address = 0;

  void raise(hsa_status_t why);
  std::optional<Outcome> page_fault() const;
};

llvm::Expected<std::unique_ptr<Device>>
open_hsa_device(const Hsa &hsa, HsaAlarm &alarm, hsa_agent_t gpu, llvm::ArrayRef<hsa_agent_t> cpus);

} // namespace gridtest::loader
