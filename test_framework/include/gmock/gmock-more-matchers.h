// The matchers under their other name.
#pragma once

#include <gmock/gmock.h>
