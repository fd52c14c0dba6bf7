// The entry points that AMD's HIP runtime binds and that are not simulated. Each fails by name.
#include "simulator/hsa/runtime.h"

namespace gridtest::simulator::hsa {
namespace {

constexpr char k_images[] = "images and textures";
constexpr char k_sharing[] = "memory or signals shared with another process or API";
constexpr char k_migration[] = "memory that migrates";
constexpr char k_virtual_memory[] = "managing virtual memory";
constexpr char k_other_copies[] = "other ways to copy";
constexpr char k_full_profile[] = "agents of the full profile";
constexpr char k_linking[] = "linking at load time";
constexpr char k_tuning[] = "tuning and inspecting the runtime";

hsa_status_t lack(const std::string &name, const char *purpose) {
  report(protocol::FindingKind::Unsupported,
         "The simulator does not support " + name + ", which is for " + purpose + ".");
  return HSA_STATUS_ERROR;
}

} // namespace

// The label gives the symbol, so that no declaration in the headers has to be matched.
#define GRIDTEST_LACKING(name, purpose)                                                            \
  [[gnu::visibility("default")]] hsa_status_t lacking_##name() asm(#name);                         \
  hsa_status_t lacking_##name() { return lack(#name, purpose); }

GRIDTEST_LACKING(hsa_amd_image_create, k_images)
GRIDTEST_LACKING(hsa_amd_image_create_v2, k_images)
GRIDTEST_LACKING(hsa_ext_image_create, k_images)
GRIDTEST_LACKING(hsa_ext_image_create_v2, k_images)
GRIDTEST_LACKING(hsa_ext_image_create_with_layout, k_images)
GRIDTEST_LACKING(hsa_ext_image_data_get_info, k_images)
GRIDTEST_LACKING(hsa_ext_image_data_get_info_v2, k_images)
GRIDTEST_LACKING(hsa_ext_image_destroy, k_images)
GRIDTEST_LACKING(hsa_ext_image_destroy_v2, k_images)
GRIDTEST_LACKING(hsa_ext_image_export, k_images)
GRIDTEST_LACKING(hsa_ext_image_import, k_images)
GRIDTEST_LACKING(hsa_ext_image_mipmap_array_get_level, k_images)
GRIDTEST_LACKING(hsa_ext_sampler_create, k_images)
GRIDTEST_LACKING(hsa_ext_sampler_create_v2, k_images)
GRIDTEST_LACKING(hsa_ext_sampler_destroy, k_images)
GRIDTEST_LACKING(hsa_amd_interop_map_buffer, k_sharing)
GRIDTEST_LACKING(hsa_amd_interop_map_buffer_with_size, k_sharing)
GRIDTEST_LACKING(hsa_amd_interop_unmap_buffer, k_sharing)
GRIDTEST_LACKING(hsa_amd_ipc_memory_attach, k_sharing)
GRIDTEST_LACKING(hsa_amd_ipc_memory_create, k_sharing)
GRIDTEST_LACKING(hsa_amd_ipc_memory_detach, k_sharing)
GRIDTEST_LACKING(hsa_amd_ipc_signal_attach, k_sharing)
GRIDTEST_LACKING(hsa_amd_ipc_signal_create, k_sharing)
GRIDTEST_LACKING(hsa_amd_portable_close_dmabuf, k_sharing)
GRIDTEST_LACKING(hsa_amd_portable_export_dmabuf, k_sharing)
GRIDTEST_LACKING(hsa_amd_portable_export_dmabuf_v2, k_sharing)
GRIDTEST_LACKING(hsa_amd_svm_attributes_get, k_migration)
GRIDTEST_LACKING(hsa_amd_svm_attributes_set, k_migration)
GRIDTEST_LACKING(hsa_amd_svm_discard_batch_async, k_migration)
GRIDTEST_LACKING(hsa_amd_svm_prefetch_async, k_migration)
GRIDTEST_LACKING(hsa_amd_vmem_address_free, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_address_reserve, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_address_reserve_align, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_export_fabric_handle, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_export_shareable_handle, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_get_access, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_handle_create, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_handle_release, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_import_fabric_handle, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_import_shareable_handle, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_map, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_retain_alloc_handle, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_set_access, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_vmem_unmap, k_virtual_memory)
GRIDTEST_LACKING(hsa_amd_ais_file_read, k_other_copies)
GRIDTEST_LACKING(hsa_amd_ais_file_write, k_other_copies)
GRIDTEST_LACKING(hsa_amd_memory_async_batch_copy, k_other_copies)
GRIDTEST_LACKING(hsa_memory_deregister, k_full_profile)
GRIDTEST_LACKING(hsa_memory_register, k_full_profile)
GRIDTEST_LACKING(hsa_executable_agent_global_variable_define, k_linking)
GRIDTEST_LACKING(hsa_amd_agent_set_async_scratch_limit, k_tuning)
GRIDTEST_LACKING(hsa_amd_coherency_set_type, k_tuning)
GRIDTEST_LACKING(hsa_amd_enable_logging, k_tuning)
GRIDTEST_LACKING(hsa_amd_queue_get_info, k_tuning)
GRIDTEST_LACKING(hsa_executable_get_info, k_tuning)
#undef GRIDTEST_LACKING

} // namespace gridtest::simulator::hsa
