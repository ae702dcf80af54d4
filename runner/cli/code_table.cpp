#include "runner/cli/code_table.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "runner/run/rows.hpp"

namespace runner {

void CodeTable::add(const std::vector<CodeUse>& uses, const std::string& point) {
  const auto text = [](const std::optional<int64_t>& number) { return number ? std::to_string(*number) : ""; };
  for (const CodeUse& use : uses) {
    const KernelRecord kernel = kernel_record(use);
    if (!kernel.registers ||
        !known_.emplace(kernel.name, kernel.code_hash, kernel.shared_bytes, kernel.occupancy).second)
      continue;
    rows_.emplace_back(kernel.local_bytes.value_or(0),
                       Words{kernel.name, text(kernel.registers), text(kernel.spill_bytes), text(kernel.local_bytes),
                             text(kernel.shared_bytes),
                             kernel.occupancy ? fmt::format("{:.0f}%", 100 * *kernel.occupancy) : "", point});
  }
}

void CodeTable::print_as(Format format) const {
  constexpr size_t most_rows = 24;
  if (rows_.empty()) return;
  auto rows = rows_;
  if (rows.size() > most_rows)
    std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.first; });
  Table table{{{"kernel"},
               {"registers", true},
               {"spill bytes", true},
               {"local bytes", true},
               {"shared bytes", true},
               {"occupancy", true},
               {"first at"}},
              {}};
  for (const auto& [local_bytes, row] : rows | std::views::take(most_rows)) table.rows.push_back(row);
  table.drop_empty_columns();
  print("\n" + render(table, format));
  if (rows.size() <= most_rows) return;
  print("\n");
  print_prose(fmt::format("These are {} of {} rows, those with most local memory first. --format json has all.",
                          most_rows, rows.size()),
              format);
}

}  // namespace runner
