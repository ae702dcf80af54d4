// Tests the conversions between numbers and the bytes of a buffer's elements.
#include "runner/expression/elements.hpp"

#include <array>
#include <cmath>

#include "tests/support/check.hpp"

namespace runner::test {
namespace {

TEST_CASE("every 16-bit float comes back as the bits that it was read from") {
  for (const ElementType type : {ElementType::f16, ElementType::bf16}) {
    int kept = 0;
    for (int bits = 0; bits <= 0xFFFF; ++bits) {
      const auto in = static_cast<uint16_t>(bits);
      std::array<Exact, 1> number{};
      load_elements(type, reinterpret_cast<const char*>(&in), number);
      uint16_t out = 0;
      store_element(type, number[0], reinterpret_cast<char*>(&out));
      kept += static_cast<int>(out == in || std::isnan(number[0]));
    }
    CHECK(kept == 0x10000);
  }
}

TEST_CASE("a 16-bit float rounds to the nearest even") {
  const auto bits = [](ElementType type, Exact number) {
    uint16_t out = 0;
    store_element(type, number, reinterpret_cast<char*>(&out));
    return out;
  };
  CHECK(bits(ElementType::f16, 2049) == 0x6800);
  CHECK(bits(ElementType::f16, 2051) == 0x6802);
  CHECK(bits(ElementType::f16, 65504) == 0x7BFF);
  CHECK(bits(ElementType::f16, 0x1p-24) == 1);
  CHECK(bits(ElementType::bf16, -2) == 0xC000);
  // The second is just past a tie, by less than a double can hold.
  CHECK(bits(ElementType::bf16, 0x1p60L + 0x1p52L) == 0x5D80);
  CHECK(bits(ElementType::bf16, 0x1p60L + 0x1p52L + 1) == 0x5D81);
}

TEST_CASE("a 16-bit NaN keeps its sign") {
  for (const ElementType type : {ElementType::f16, ElementType::bf16}) {
    for (const uint16_t in : {0x7FFF, 0xFFFF}) {
      std::array<Exact, 1> number{};
      load_elements(type, reinterpret_cast<const char*>(&in), number);
      uint16_t out = 0;
      store_element(type, number[0], reinterpret_cast<char*>(&out));
      CHECK(std::isnan(number[0]));
      CHECK(out == in);
    }
  }
}

TEST_CASE("the ends of the 64-bit types fit and what is past them doesn't") {
  CHECK(mismatch(ElementType::i64, INT64_MAX).empty());
  CHECK(mismatch(ElementType::i64, 0x1p63L) == "doesn't fit in i64");
  CHECK(mismatch(ElementType::u64, UINT64_MAX).empty());
}

}  // namespace
}  // namespace runner::test
