// GoogleTest has this part in a header of its own.
#pragma once

#include <gtest/gtest.h>
