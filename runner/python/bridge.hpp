// Calls users' Python functions. A worker that needs them is the user's own interpreter, which has loaded the worker as
// a library. It hands over plain C function pointers, so nothing here depends on a version of Python.
#pragma once

#include <functional>

#include "runner/device/device.hpp"

namespace runner {

// What host.py provides. Each returns null, or JSON that is valid until the next call.
struct PythonHost {
  const char* (*command)(const char* json) = nullptr;
  const char* (*call)(int64_t binding, int keeps_result) = nullptr;
};
void connect_python(const PythonHost& host);
bool is_inside_python();

// Imports the plan's Python files, and undoes what earlier points have changed in them. Throws PointError.
void load_python(const Plan& plan);

// Runs `pass`, which makes a plan's first pass, and returns whether Triton had to compile for it. With `only_starts`,
// the pass ends at the first kernel that isn't compiled, and another process compiles that into Triton's cache.
bool watch_compiles(bool only_starts, const std::function<void()>& pass);
// Waits for those processes.
void finish_compiles();

// How the device's memory looks to Python.
struct PythonMemory {
  int device = -1;  // the GPU's number, or -1 if its memory is really the host's
  int (*copy)(void* to, const void* from, size_t bytes) = nullptr;  // from the host into a buffer; 0 on success
};

// The Python calls of one prepared plan. Their arrays are let go when this ends.
class PythonCalls {
 public:
  PythonCalls(const Plan& plan, PythonMemory memory) : plan_(plan), memory_(memory) {}
  PythonCalls(const PythonCalls&) = delete;
  PythonCalls& operator=(const PythonCalls&) = delete;
  ~PythonCalls();

  // One step's function, with its arguments made into Python's objects.
  struct Bound {
    const HostCall* step = nullptr;
    void* stream = nullptr;
    bool is_timed = false;
    // The address or handle of each argument, and then those of `returns`. They may change between calls.
    std::vector<void*> pointers, pointers_when_bound;
    int64_t binding = -1;
  };

  // Makes the arrays now, so that the first call doesn't have to. Throws PointError.
  void bind(Bound& bound);
  // Throws PointError, except for a callback, whose error waits for check().
  void call(Bound& bound);
  void check();

  // The last function whose call took long enough to be a wait for the gate.
  [[nodiscard]] const std::string& stalled() const { return stalled_; }

  bool is_verified_pass = false;

 private:
  const Plan& plan_;
  PythonMemory memory_;
  bool has_bindings_ = false;
  std::exception_ptr callback_error_;
  std::string stalled_;
};

}  // namespace runner
