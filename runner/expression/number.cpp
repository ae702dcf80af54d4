// Reads number literals: 65530, 1e6, 1_000_000, 0x100, 0.5f, 200 MB, 10µs, 1%, and shapes such as 126x256.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "runner/expression/lexer.hpp"
#include "runner/expression/parser.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

// A unit that may follow a number. It multiplies the number by 10^decimal and by 2^binary.
struct Suffix {
  std::string_view name;
  Unit unit;
  int decimal;
  int binary;
};

constexpr std::array<Suffix, 15> suffixes{{
    {"b", Unit::bytes, 0, 0},
    {"kb", Unit::bytes, 3, 0},
    {"mb", Unit::bytes, 6, 0},
    {"gb", Unit::bytes, 9, 0},
    {"tb", Unit::bytes, 12, 0},
    {"kib", Unit::bytes, 0, 10},
    {"mib", Unit::bytes, 0, 20},
    {"gib", Unit::bytes, 0, 30},
    {"tib", Unit::bytes, 0, 40},
    {"ns", Unit::seconds, -9, 0},
    {"us", Unit::seconds, -6, 0},
    {"\u00b5s", Unit::seconds, -6, 0},  // the micro sign
    {"\u03bcs", Unit::seconds, -6, 0},  // the Greek letter, which looks the same
    {"ms", Unit::seconds, -3, 0},
    {"s", Unit::seconds, 0, 0},
}};
constexpr Suffix no_suffix{"", Unit::none, 0, 0};
constexpr Suffix percent{"%", Unit::none, -2, 0};

bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }

class NumberReader {
 public:
  NumberReader(const ExpressionText& input, size_t start) : input_(input), start_(start), position_(start) {}

  Token read() {
    Token token;
    token.kind = Token::Kind::literal;
    token.value = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X') ? hexadecimal() : decimal();
    if (is_name_character(peek()) || peek() == '.') fail(fmt::format("'{}{}' isn't a number", so_far(), peek()));
    token.text = so_far();
    token.span = input_.locate(start_, position_ - start_);
    token.unit = unit_;
    token.notation = notation_;
    return token;
  }

 private:
  [[nodiscard]] char peek(size_t ahead = 0) const {
    return position_ + ahead < input_.text.size() ? input_.text[position_ + ahead] : '\0';
  }
  [[nodiscard]] std::string_view so_far() const { return input_.text.substr(start_, position_ - start_); }
  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(input_.locate(start_, position_ - start_), message);
  }
  [[noreturn]] void overflow() const { fail(fmt::format("{} doesn't fit in 64 bits", so_far())); }

  std::string digits(bool (*belongs)(char) = is_digit) {
    std::string found;
    for (; belongs(peek()) || (peek() == '_' && !found.empty() && belongs(peek(1))); ++position_) {
      if (peek() != '_') found += peek();
    }
    return found;
  }

  std::string whole_digits() {
    std::string found = digits();
    if (found.size() > 1 && found[0] == '0') {
      fail(fmt::format("'{}' has a leading zero, which C would read as octal; leave the zero out", found));
    }
    return found;
  }

  template <class Integer = int64_t>
  [[nodiscard]] Integer integer(const std::string& text, int base = 10) const {
    Integer value = 0;
    if (text.empty()) fail(fmt::format("'{}' isn't a number", so_far()));
    if (std::from_chars(text.data(), text.data() + text.size(), value, base).ec != std::errc()) overflow();
    return value;
  }

  Value hexadecimal() {
    position_ += 2;
    notation_ = Notation::hexadecimal;
    const auto value = integer<uint64_t>(digits(is_hex_digit), 16);
    take_integer_suffix();
    return integer_value(value).value_or(Value());
  }

  bool take_integer_suffix() {
    size_t length = 0;
    while (is_name_character(peek(length))) ++length;
    const Words& known = integer_suffixes();
    const auto found = std::ranges::find(known, lowercase(input_.text.substr(position_, length)));
    if (found == known.end()) return false;
    position_ += length;
    notation_ = static_cast<Notation>(static_cast<int>(Notation::u) + (found - known.begin()));
    return true;
  }

  Value shape(int64_t first) {
    Shape result{{first, 1, 1}, 1};
    while (peek() == 'x' && is_digit(peek(1))) {
      if (result.rank == 3) fail("a shape has 1 to 3 numbers");
      ++position_;
      result.extents.at(result.rank++) = integer(whole_digits());
    }
    return result;
  }

  int64_t exponent() {
    const size_t sign = peek(1) == '-' || peek(1) == '+' ? 1 : 0;
    if ((peek() != 'e' && peek() != 'E') || !is_digit(peek(1 + sign))) return 0;
    const bool negative = peek(1) == '-';
    position_ += 1 + sign;
    const int64_t size = std::min<int64_t>(integer(digits()), 100'000);
    return negative ? -size : size;
  }

  // Whether the '%' after `gap` spaces means percent. It is the remainder operator if a value follows it. A '+' or '-'
  // may or may not start a value, so in that case the spacing decides.
  [[nodiscard]] bool is_percent(size_t gap) const {
    const std::string_view after = trimmed(input_.text.substr(position_ + gap + 1));
    if (after.starts_with('+') || after.starts_with('-')) {
      if (gap > 0 || peek(1) == ' ') return gap == 0;
      fail(fmt::format("'{0}%{1}' is ambiguous: write '{0}% {1} ' for a percentage, or '{0} % {1}' for a remainder",
                       so_far(), after[0]));
    }
    const std::string_view word(after.begin(), std::ranges::find_if_not(after, is_name_character));
    return word.empty() ? after.find_first_of("(.") != 0 : is_expression_keyword(word) || word == "in";
  }

  Suffix suffix() {
    const std::string_view rest = input_.text.substr(position_);
    const size_t gap = std::min(rest.find_first_not_of(' '), rest.size());
    if (peek(gap) == '%' && is_percent(gap)) {
      position_ += gap + 1;
      return percent;
    }
    size_t end = gap;
    while (end < rest.size() && (is_name_character(rest[end]) || static_cast<unsigned char>(rest[end]) > 0x7F)) ++end;
    const std::string_view written = rest.substr(gap, end - gap);
    const std::string word = lowercase(written);
    if (const auto* known = std::ranges::find(suffixes, word, &Suffix::name); known != suffixes.end()) {
      position_ += end;
      return *known;
    }
    const size_t prefix = word.size() == 1 ? std::string_view("kmgt").find(word[0]) : std::string_view::npos;
    if (word.empty() || (gap > 0 && prefix == std::string_view::npos)) return no_suffix;

    const std::string_view number = so_far();
    position_ += end;
    if (prefix == std::string_view::npos) {
      fail(fmt::format("unknown unit '{}'; the units are KB, MB, GB, KiB, MiB, GiB, ns, us, ms and s", written));
    }
    fail(fmt::format("'{0}' is ambiguous: write {1}{2}B, {1}{2}iB or {1}e{3}", so_far(), number, "KMGT"[prefix],
                     3 * (prefix + 1)));
  }

  // value * 10^decimal * 2^binary. Empty if that doesn't fit in 64 bits.
  static std::optional<Value> scaled(uint64_t value, int64_t decimal, int binary) {
    for (; decimal > 0 && value != 0; --decimal) {
      if (__builtin_mul_overflow(value, 10, &value)) return std::nullopt;
    }
    if (__builtin_mul_overflow(value, uint64_t{1} << binary, &value)) return std::nullopt;
    return integer_value(value);
  }

  // Parses a real number. The unit's power of ten is added to the text before parsing, so that 10us gives exactly the
  // same double as 1e-5.
  [[nodiscard]] double real(const std::string& mantissa, int64_t decimal, int binary) const {
    const std::string text = fmt::format("{}e{}", mantissa, decimal);
    double value = 0;
    const auto outcome = std::from_chars(text.data(), text.data() + text.size(), value);
    value = std::ldexp(value, binary);
    if (outcome.ec != std::errc() || !std::isfinite(value)) fail(fmt::format("{} is out of range", so_far()));
    return value;
  }

  Value decimal() {
    std::string mantissa = whole_digits();
    if (peek() == 'x' && is_digit(peek(1))) return shape(integer(mantissa));
    if (take_integer_suffix()) return integer_value(integer<uint64_t>(mantissa)).value_or(Value());
    bool whole = peek() != '.';
    if (!whole) {
      ++position_;
      mantissa += '.' + digits();
    }
    const int64_t power = exponent();
    if ((peek() == 'f' || peek() == 'F') && !is_name_character(peek(1))) {
      ++position_;
      whole = false;
      notation_ = Notation::single;
    }
    const Suffix scale = suffix();
    unit_ = scale.unit;
    if (whole && power + scale.decimal >= 0) {
      const auto exact = scaled(integer<uint64_t>(mantissa), power + scale.decimal, scale.binary);
      // A number that has an exponent and exceeds 2^63 becomes a real, so that 1e19 * 1e19 doesn't overflow.
      if (exact && (power == 0 || whole_of(*exact))) return *exact;
      if (power == 0) overflow();
    }
    if (notation_ == Notation::plain && scale.name.empty()) notation_ = Notation::real;
    return real(mantissa, power + scale.decimal, scale.binary);
  }

  ExpressionText input_;
  size_t start_;
  size_t position_;
  Unit unit_ = Unit::none;
  Notation notation_ = Notation::plain;
};

}  // namespace

Token read_number(const ExpressionText& input, size_t start) { return NumberReader(input, start).read(); }

}  // namespace runner
