// Converts between numbers and the bytes of a buffer's elements, for every element type. NVIDIA's headers convert the
// floats of 8 and 16 bits; they are large, so this is the only host file that includes them.
#include "runner/expression/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <fmt/format.h>

namespace runner {
namespace {

bool is_short_float(ElementType type) { return traits_of(type).is_float && traits_of(type).size <= 2; }

uint16_t sign_bit_of(ElementType type) { return is_fp8(type) ? 0x80 : 0x8000; }

__nv_fp8_interpretation_t fp8_kind(ElementType type) { return type == ElementType::f8e4m3 ? __NV_E4M3 : __NV_E5M2; }

// Narrows to a double, choosing the neighbour with an odd last bit if the number lies between two. Rounding to the
// nearest could move a large 64-bit integer onto a tie of bf16, which would then be rounded the wrong way.
double rounded_to_odd(Exact number) {
  const auto nearest = static_cast<double>(number);
  return nearest == number || std::bit_cast<uint64_t>(nearest) % 2 == 1 ? nearest : std::nexttoward(nearest, number);
}

// NVIDIA's conversions drop the sign of a NaN. These two keep it, and drop only its payload.
uint16_t encode_short_float(ElementType type, Exact number) {
  const double value = rounded_to_odd(number);
  uint16_t bits = 0;
  if (is_fp8(type)) bits = __nv_cvt_double_to_fp8(value, __NV_NOSAT, fp8_kind(type));
  if (type == ElementType::f16) bits = __half_raw(__double2half(value)).x;
  if (type == ElementType::bf16) bits = __nv_bfloat16_raw(__double2bfloat16(value)).x;
  return std::signbit(number) ? bits | sign_bit_of(type) : bits;
}

float decode_short_float(ElementType type, uint16_t bits) {
  const __half_raw half =
      is_fp8(type) ? __nv_cvt_fp8_to_halfraw(static_cast<uint8_t>(bits), fp8_kind(type)) : __half_raw{bits};
  const float value = type == ElementType::bf16 ? __bfloat162float(__nv_bfloat16_raw{bits}) : __half2float(half);
  if (!std::isnan(value)) return value;
  return std::copysign(std::numeric_limits<float>::quiet_NaN(), (bits & sign_bit_of(type)) != 0 ? -1.0F : 1.0F);
}

// Decoding on the host takes tens of nanoseconds, which is too slow for a large buffer.
template <ElementType Type>
std::span<const float> all_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all(size_t{sign_bit_of(Type)} * 2);
    for (size_t bits = 0; bits < all.size(); ++bits) all[bits] = decode_short_float(Type, static_cast<uint16_t>(bits));
    return all;
  }();
  return values;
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
    case ElementType::f8e4m3:
    case ElementType::f8e5m2:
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
  // f8e4m3 has a NaN, but no infinity.
  if (traits.is_float && (std::isnan(number) || (std::isinf(number) && type != ElementType::f8e4m3))) return "";
  // The highest 64-bit integers round up as doubles, to the first number that is too high.
  const bool rounded_up = !traits.is_float && traits.size == 8;
  const bool fits = number >= traits.lowest && (rounded_up ? number < traits.highest : number <= traits.highest);
  if (!fits) return fmt::format("doesn't fit in {}", traits.name);
  return traits.is_float || std::trunc(number) == number ? "" : "isn't whole";
}

void store_element(ElementType type, Exact number, char* out) {
  if (is_short_float(type)) number = encode_short_float(type, number);
  with_storage(type, [&](auto element) {
    element = static_cast<decltype(element)>(number);
    std::memcpy(out, &element, sizeof element);
  });
}

std::span<const float> short_float_values(ElementType type) {
  switch (type) {
    case ElementType::f16: return all_values<ElementType::f16>();
    case ElementType::bf16: return all_values<ElementType::bf16>();
    case ElementType::f8e4m3: return all_values<ElementType::f8e4m3>();
    case ElementType::f8e5m2: return all_values<ElementType::f8e5m2>();
    default: return {};
  }
}

void load_elements(ElementType type, const char* in, std::span<Exact> numbers) {
  const std::span<const float> values = short_float_values(type);
  with_storage(type, [&](auto element) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(&element, in + i * sizeof element, sizeof element);
      numbers[i] = values.empty() ? static_cast<Exact>(element) : values[static_cast<uint16_t>(element)];
    }
  });
}

void sort_elements(ElementType type, size_t lanes, std::string& bytes) {
  with_storage(type, [&]<class Stored>(Stored /*element*/) {
    std::vector<Stored> all(bytes.size() / sizeof(Stored));
    std::memcpy(all.data(), bytes.data(), bytes.size());
    const auto is_less = [values = short_float_values(type)](Stored left, Stored right) {
      const auto before = [](auto first, auto second) {
        return !std::isnan(first) && (std::isnan(second) || first < second);
      };
      if (values.empty()) return before(left, right);
      return before(values[static_cast<uint16_t>(left)], values[static_cast<uint16_t>(right)]);
    };
    if (lanes == 1) {
      std::ranges::sort(all, is_less);
      std::memcpy(bytes.data(), all.data(), bytes.size());
      return;
    }
    std::vector<const Stored*> vectors;
    for (size_t at = 0; at < all.size(); at += lanes) vectors.push_back(&all[at]);
    std::ranges::sort(vectors, [&](const Stored* left, const Stored* right) {
      return std::lexicographical_compare(left, left + lanes, right, right + lanes, is_less);
    });
    const size_t size = lanes * sizeof(Stored);
    for (size_t i = 0; i < vectors.size(); ++i) std::memcpy(&bytes[i * size], vectors[i], size);
  });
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
