// The one system call that host code commonly makes by number.
#pragma once

#define SYS_gettid 186
