#include "runner/compile/ptx.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace runner {
namespace {

// Each entry's text runs up to the next entry or function.
std::vector<std::string_view> ptx_routines(std::string_view ptx) {
  std::vector<size_t> starts;
  for (const std::string_view word : {".entry", ".func"}) {
    for (size_t at = ptx.find(word); at != std::string_view::npos; at = ptx.find(word, at + 1)) starts.push_back(at);
  }
  std::ranges::sort(starts);
  starts.push_back(ptx.size());
  std::vector<std::string_view> routines;
  for (size_t i = 0; i + 1 < starts.size(); ++i) routines.push_back(ptx.substr(starts[i], starts[i + 1] - starts[i]));
  return routines;
}

bool is_entry(std::string_view routine, const std::string& symbol) {
  const Words words = split(routine.substr(0, routine.find_first_of("(;{")), " \t\r\n");
  return words.size() >= 2 && words[0] == ".entry" && words[1] == symbol;
}

}  // namespace

Words ptx_parameters(std::string_view ptx, const std::string& symbol) {
  for (const std::string_view routine : ptx_routines(ptx)) {
    const size_t open = routine.find('(');
    if (is_entry(routine, symbol) && open != std::string_view::npos)
      return split(routine.substr(open + 1, routine.find(')') - open - 1), ",");
  }
  return {};
}

void read_ptx(std::string_view ptx, const Words& writable_variables, Routine& kernel) {
  kernel.facts.may_write_variables = !writable_variables.empty();
  const std::vector<std::string_view> routines = ptx_routines(ptx);
  // A static kernel is declared before it is defined.
  std::string text;
  for (const std::string_view routine : routines) {
    if (is_entry(routine, kernel.symbol)) text += replace_all(routine, kernel.symbol, "");
  }
  if (text.find('{') == std::string::npos) return;
  // If it calls anything, it may be any function of the file.
  const bool calls = text.find("call") != std::string::npos;
  for (const std::string_view routine : routines) {
    if (calls && routine.starts_with(".func")) text += routine;
  }
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
  };
  // With atomics threads can draw their work, and the others tell them apart without an index.
  const bool blocks_differ = has({"atom.", "%smid", "%cluster", "clusterlaunchcontrol"});
  const bool threads_differ = has({"atom.", "%lane", "%warpid", "shfl.", "mma.", "mma_async", "elect.", "matrix."});
  for (size_t i = 0; i < 3; ++i) {
    kernel.facts.ignores_thread_index.at(i) = !threads_differ && !has({fmt::format("%tid.{:c}", 'x' + i), "%tid;"});
    kernel.facts.ignores_block_index.at(i) = !blocks_differ && !has({fmt::format("%ctaid.{:c}", 'x' + i), "%ctaid;"});
  }
  kernel.facts.only_plain_arithmetic = !has({"mma.", "mma_async", "f16"});
  kernel.facts.may_write_variables =
      std::ranges::any_of(writable_variables, [&](const std::string& name) { return has({name}); });
}

}  // namespace runner
