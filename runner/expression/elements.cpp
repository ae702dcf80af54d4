#include "runner/expression/elements.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/format.h>

namespace runner {
namespace {

// The two 16-bit formats, which C++20 has no types for.
struct ShortFloat {
  int fraction_bits;

  [[nodiscard]] int top_exponent() const { return 0x7FFF >> fraction_bits; }
  // The power of two of the smallest step.
  [[nodiscard]] int lowest_power() const { return 1 - top_exponent() / 2 - fraction_bits; }

  [[nodiscard]] uint16_t encode(Exact number) const {
    const int sign = std::signbit(number) ? 0x8000 : 0;
    if (!std::isfinite(number))
      return static_cast<uint16_t>(sign | (std::isnan(number) ? 0x7FFF : top_exponent() << fraction_bits));
    const int power = number == 0 ? lowest_power() : std::max(std::ilogb(number) - fraction_bits, lowest_power());
    // The leading bit of the steps carries into the exponent.
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(std::abs(number), -power)));
    return static_cast<uint16_t>(sign | (((power - lowest_power()) << fraction_bits) + steps));
  }

  [[nodiscard]] double decode(uint16_t bits) const {
    const int exponent = (bits & 0x7FFF) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    double size = std::ldexp(exponent == 0 ? fraction : fraction + (1 << fraction_bits),
                             lowest_power() + std::max(exponent - 1, 0));
    if (exponent == top_exponent()) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

std::optional<ShortFloat> short_float(ElementType type) {
  if (type != ElementType::f16 && type != ElementType::bf16) return std::nullopt;
  return ShortFloat{type == ElementType::f16 ? 10 : 7};
}

// Calls `work` with a value of the C++ type that holds an element's bits.
template <class Work>
void with_storage(ElementType type, const Work& work) {
  switch (type) {
    case ElementType::i8: return work(int8_t{});
    case ElementType::i16: return work(int16_t{});
    case ElementType::i32: return work(int32_t{});
    case ElementType::i64: return work(int64_t{});
    case ElementType::u32: return work(uint32_t{});
    case ElementType::u64: return work(uint64_t{});
    case ElementType::f32: return work(float{});
    case ElementType::f64: return work(double{});
    case ElementType::u8:
    case ElementType::bytes: return work(uint8_t{});
    default: return work(uint16_t{});
  }
}

}  // namespace

std::optional<Exact> exact_of(const Value& value) {
  if (const auto whole = integer_of(value)) return static_cast<Exact>(*whole);
  if (const auto* boolean = std::get_if<bool>(&value)) return static_cast<Exact>(*boolean);
  return real_of(value);
}

std::string mismatch(ElementType type, Exact number) {
  const ElementTraits& traits = traits_of(type);
  if (traits.is_float && !std::isfinite(number)) return "";
  // The highest 64-bit integers round up as doubles, to the first number that is too high.
  const bool rounded_up = !traits.is_float && traits.size == 8;
  const bool fits = number >= traits.lowest && (rounded_up ? number < traits.highest : number <= traits.highest);
  if (!fits) return fmt::format("doesn't fit in {}", traits.name);
  return traits.is_float || std::trunc(number) == number ? "" : "isn't whole";
}

void store_element(ElementType type, Exact number, char* out) {
  if (const auto format = short_float(type)) number = format->encode(number);
  with_storage(type, [&](auto element) {
    element = static_cast<decltype(element)>(number);
    std::memcpy(out, &element, sizeof element);
  });
}

void load_elements(ElementType type, const char* in, std::span<Exact> numbers) {
  with_storage(type, [&](auto element) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(&element, in + i * sizeof element, sizeof element);
      numbers[i] = static_cast<Exact>(element);
    }
  });
  if (const auto format = short_float(type)) {
    for (Exact& number : numbers) number = format->decode(static_cast<uint16_t>(number));
  }
}

// Floats of one sign are in the order of their bits, so the neighbour of one is a step away.
Exact float_beside(ElementType type, Exact number, Side side) {
  uint64_t bits = 0;
  const auto stored = [&] {
    Exact value = 0;
    load_elements(type, reinterpret_cast<const char*>(&bits), {&value, 1});
    return value;
  };
  store_element(type, number == 0 && side == Side::below ? -0.0L : number, reinterpret_cast<char*>(&bits));
  if ((stored() < number) == (side == Side::below)) return stored();
  const bool away_from_zero = std::signbit(stored()) == (side == Side::below);
  bits = away_from_zero ? bits + 1 : bits - 1;
  return stored();
}

std::string element_text(ElementType type, Exact number) {
  if (type == ElementType::f64) return fmt::format("{}", static_cast<double>(number));
  if (traits_of(type).is_float) return fmt::format("{}", static_cast<float>(number));
  return number < 0 ? std::to_string(static_cast<int64_t>(number)) : std::to_string(static_cast<uint64_t>(number));
}

}  // namespace runner
