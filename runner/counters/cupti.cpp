#include "runner/counters/cupti.hpp"

#include <filesystem>

#include <cupti_result.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "runner/counters/counted.hpp"
#include "runner/counters/work_records.hpp"
#include "runner/support/toolkit.hpp"

namespace runner {
namespace {

Library find_cupti() {
  Words names(cupti_names.begin(), cupti_names.end());
  if (driver_cuda_release() / 1000 == 12) names.erase(names.begin());
  for (const std::string& name : names) {
    if (dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) return Library(name);
  }
  Words folders = all_library_folders();
  folders.emplace_back();
  for (const std::filesystem::path folder : folders) {
    for (const std::string& name : names) {
      if (dlopen((folder / name).c_str(), RTLD_NOW) != nullptr) return Library(folder / name);
    }
  }
  throw std::runtime_error(fmt::format("{} wasn't found; 'runner doctor' says how to get it", joined(names, " or ")));
}

// CUPTI asks the loader for these by name alone, which finds none beside a wheel's CUPTI, or another toolkit's. They
// are bound as CUPTI would bind them.
bool load_profiler_libraries() {
  const std::filesystem::path folder = std::filesystem::path(cupti_path()).parent_path();
  return dlopen((folder / "libnvperf_host.so").c_str(), RTLD_NOW | RTLD_DEEPBIND) != nullptr &&
         dlopen((folder / "libnvperf_target.so").c_str(), RTLD_NOW | RTLD_DEEPBIND) != nullptr;
}

}  // namespace

const Library& cupti_library() {
  static const Library library = find_cupti();
  return library;
}

void* cupti_function(const char* name) {
  try {
    [[maybe_unused]] static const bool are_loaded = load_profiler_libraries();
    return cupti_library().function<void>(name);
  } catch (const std::runtime_error& error) {
    throw CountersUnavailable(error.what());
  }
}

std::string cupti_path() {
  Dl_info found{};
  dladdr(cupti_library().function<void>("cuptiSubscribe"), &found);
  return std::filesystem::absolute(found.dli_fname);
}

void check_cupti(int result, const char* call) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  reinterpret_cast<decltype(cuptiGetResultString)*>(cupti_function("cuptiGetResultString"))(
      static_cast<CUptiResult>(result), &text);
  throw CountersUnavailable(fmt::format("{} gave {}", call, text));
}

}  // namespace runner
