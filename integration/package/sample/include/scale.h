#pragma once

inline constexpr int k_offset = 1;

int scale(int value);
