// What production code needs to let a test see its private members.
#pragma once

#define FRIEND_TEST(suite, name) friend class suite##_##name##_Test
