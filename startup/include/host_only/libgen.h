// The parts of a path, for host code to parse.
#pragma once

extern "C" char *basename(char *), *dirname(char *);
