// Compiled ahead of a user's host functions, after describe.hpp. It calls one with arguments that are laid out as for
// a kernel, and keeps the first thing that goes wrong until the runner asks, after the sample.
#include <cstdio>
#include <exception>

namespace runner_probe {

static char problem[512];

inline void report(const char* what, const char* detail) {
  if (problem[0] == 0) std::snprintf(problem, sizeof problem, "%s%s", what, detail);
}

inline const char* take_problem() {
  static char taken[sizeof problem];
  if (problem[0] == 0) return nullptr;
  std::snprintf(taken, sizeof taken, "%s", problem);
  problem[0] = 0;
  return taken;
}

// `call, Result()` works for a function that returns nothing too. Overloads for status codes follow the user's file.
struct Result {};
template <class T>
void operator,(const T&, Result) {}

template <class T>
struct Stored {
  typedef T Type;
};
template <class T>
struct Stored<T&> {
  typedef T Type;
};

template <class R, class... P, unsigned... i>
void invoke(R (*function)(P...), void** arguments, Indices<i...>) {
  // Through `volatile`, or the optimiser could inline the function and drop the work behind an unused result.
  R (*volatile hidden)(P...) = function;
  try {
    static_cast<void>((hidden(*static_cast<typename Stored<P>::Type*>(arguments[i])...), Result()));
  } catch (const std::exception& error) {
    report("it threw an exception: ", error.what());
  } catch (...) {
    report("it threw an exception", "");
  }
}

template <class R, class... P>
void invoke(R (*function)(P...), void** arguments) {
  invoke(function, arguments, typename Count<sizeof...(P)>::Type());
}

}  // namespace runner_probe
