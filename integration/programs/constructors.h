// What the two files of the constructor test share.
#pragma once

#include <stdio.h>

struct Noisy {
  const char *name;

  explicit Noisy(const char *name) : name(name) { printf("construct %s\n", name); }
  ~Noisy() { printf("destroy %s\n", name); }
};

inline Noisy shared_inline("an inline variable");

template <class T> struct Holder {
  static inline Noisy member{"a template's member"};
};

const char *use_second_file();
