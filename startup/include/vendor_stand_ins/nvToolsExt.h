// Stands in for the vendor's header.
#pragma once

#include <nvtx3/nvToolsExt.h>
