#include "runner/planner/tensor_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace runner {
namespace {

// These limits are those of cuTensorMapEncodeTiled.
constexpr size_t highest_map_rank = 5;
constexpr int64_t longest_box = 256;
constexpr int64_t longest_map_extent = int64_t{1} << 32;
constexpr int64_t map_granule_bytes = 16;

void check_mapped_buffer(const Address& start, const Buffer& buffer, Span span) {
  const auto refuse = [&](const std::string& problem) {
    throw InputError(span, fmt::format("'{}' can't have a tensor map: {}", buffer.name, problem));
  };
  if (start.offset_bytes != 0) refuse("a map is of a whole buffer, without an offset");
  if (buffer.shape.empty()) refuse("it needs a 'shape' in place of its count");
  if (buffer.memory != Memory::device && buffer.memory != Memory::managed) refuse("it isn't in device memory");
  if (buffer.shape.size() > highest_map_rank)
    refuse(fmt::format("its {} dimensions are past TMA's limit of {}", buffer.shape.size(), highest_map_rank));
  if (std::ranges::max(buffer.shape) > longest_map_extent || buffer.shape.back() * buffer.lanes > longest_map_extent)
    refuse("one of its extents is past TMA's limit of 2^32");
  const int64_t row_bytes = buffer.shape.back() * buffer.element_bytes();
  if (buffer.shape.size() > 1 && row_bytes % map_granule_bytes != 0)
    refuse(fmt::format("its rows have {} bytes, and TMA needs a multiple of {}", row_bytes, map_granule_bytes));
}

int64_t swizzle_of(const Expr& expr, PointScope& scope) {
  if (!expr || scope.value(expr) == Value(std::string("none"))) return 0;
  const int64_t bytes = scope.whole(expr, "swizzle", 0);
  if (bytes == 0 || bytes == 32 || bytes == 64 || bytes == 128) return bytes;
  throw InputError(expr.span, fmt::format("'swizzle' is 0, 32, 64 or 128 bytes, not {}", bytes));
}

}  // namespace

Packed build_tensor_map(const ArgumentSpec& given, Resources& resources) {
  PointScope& scope = resources.scope();
  const Address start = resources.address(given.value);
  const Buffer& buffer = resources.buffer(start);
  check_mapped_buffer(start, buffer, given.value.span);
  if (given.box.size() != buffer.shape.size()) {
    throw InputError(given.span, fmt::format("'box' has {}, but '{}' has {}", counted(std::ssize(given.box), "extent"),
                                             buffer.name, counted(std::ssize(buffer.shape), "dimension")));
  }
  TensorMap map{{}, swizzle_of(given.swizzle, scope)};
  for (const Expr& extent : given.box) map.box.push_back(scope.whole(extent, "box", 1, longest_box));
  if (map.box.back() * buffer.lanes > longest_box)
    throw InputError(given.box.back().span,
                     fmt::format("the box's rows have {} components of vectors, past TMA's limit of {}",
                                 map.box.back() * buffer.lanes, longest_box));
  const int64_t row_bytes = map.box.back() * buffer.element_bytes();
  const std::string rows = fmt::format("the box's rows have {} bytes", row_bytes);
  if (row_bytes % map_granule_bytes != 0)
    throw InputError(given.box.back().span, fmt::format("{}, and TMA needs a multiple of {}", rows, map_granule_bytes));
  if (map.swizzle_bytes > 0 && row_bytes > map.swizzle_bytes)
    throw InputError(given.box.back().span,
                     fmt::format("{}, which is more than the swizzle's {}", rows, map.swizzle_bytes));
  const std::string text = fmt::format("tensor map of {} in boxes of {}", buffer.name, fmt::join(map.box, "x"));
  return {std::string(TensorMap::bytes, '\0'), {{0, start}}, text, std::move(map)};
}

}  // namespace runner
