#include "runner/expression/element_type.hpp"

#include <array>
#include <limits>

namespace runner {
namespace {

struct Entry {
  ElementTraits traits;
  std::array<std::string_view, 6> c_names;
};

template <class T>
constexpr ElementTraits traits_for(std::string_view name) {
  using Limits = std::numeric_limits<T>;
  return {name, sizeof(T), !Limits::is_integer, static_cast<double>(Limits::lowest()),
          static_cast<double>(Limits::max())};
}

// In the order of ElementType.
constexpr std::array<Entry, 13> entries{{
    {traits_for<int8_t>("i8"), {"int8_t", "char", "signed char"}},
    {traits_for<int16_t>("i16"), {"int16_t", "short", "short int"}},
    {traits_for<int32_t>("i32"), {"int32_t", "int", "signed int"}},
    {traits_for<int64_t>("i64"), {"int64_t", "long", "long long", "long int", "long long int"}},
    {traits_for<uint8_t>("u8"), {"uint8_t", "unsigned char"}},
    {traits_for<uint16_t>("u16"), {"uint16_t", "unsigned short"}},
    {traits_for<uint32_t>("u32"), {"uint32_t", "unsigned", "unsigned int"}},
    {traits_for<uint64_t>("u64"), {"uint64_t", "size_t", "unsigned long", "unsigned long long", "unsigned long int"}},
    {{"f16", 2, true, -65504, 65504}, {"half", "__half"}},
    {{"bf16", 2, true, -0x1.FEp127, 0x1.FEp127}, {"nv_bfloat16", "__nv_bfloat16"}},
    {traits_for<float>("f32"), {"float"}},
    {traits_for<double>("f64"), {"double"}},
    {traits_for<uint8_t>("bytes"), {}},
}};
constexpr size_t named_types = entries.size() - 1;

}  // namespace

const ElementTraits& traits_of(ElementType type) { return entries.at(static_cast<size_t>(type)).traits; }

std::optional<ElementType> find_element_type(std::string_view name) {
  for (size_t i = 0; i < named_types; ++i) {
    bool found = equal_ignoring_case(entries.at(i).traits.name, name);
    for (const std::string_view c_name : entries.at(i).c_names) found = found || equal_ignoring_case(c_name, name);
    if (found && !name.empty()) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

Words element_type_names() {
  Words names;
  for (size_t i = 0; i < named_types; ++i) names.emplace_back(entries.at(i).traits.name);
  return names;
}

}  // namespace runner
