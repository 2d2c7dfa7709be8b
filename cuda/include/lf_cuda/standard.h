/* libcu++ is the standard library under another name. */
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

namespace cuda {

namespace std = ::std;

template <class = void> struct maximum {
  template <class T> T operator()(const T &a, const T &b) const { return a < b ? b : a; }
};
template <class = void> struct minimum {
  template <class T> T operator()(const T &a, const T &b) const { return b < a ? b : a; }
};

} // namespace cuda
