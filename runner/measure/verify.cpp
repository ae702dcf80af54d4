#include "runner/measure/verify.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <functional>

#include <fmt/format.h>

#include "runner/device/host_memory.hpp"
#include "runner/expression/elements.hpp"
#include "runner/support/hash.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

constexpr int64_t piece_elements = 1 << 18;

// Reads the elements of a buffer or of a file, one piece at a time.
class Elements {
 public:
  Elements(PreparedPlan& prepared, const Plan& plan, const Address& start)
      : type(plan.buffers[start.buffer].type),
        count((plan.buffers[start.buffer].bytes - start.offset_bytes) / traits_of(type).size),
        prepared_(&prepared),
        start_(start) {}
  explicit Elements(const ArrayFile& file)
      : type(file.type), count(file.count), file_(file), stream_(file.path, std::ios::binary) {}

  // From now on, pieces come from a sorted copy. Returns the hashes of the pieces as they were.
  Words sort(size_t lanes) {
    Words hashes;
    require_host_room(2.0 * static_cast<double>(count * traits_of(type).size));
    std::string all;
    all.reserve(static_cast<size_t>(count * traits_of(type).size));
    for (int64_t first = 0; first < count; first += piece_elements) {
      all += piece(first);
      hashes.push_back(hash_text(bytes_));
    }
    sort_elements(type, lanes, all);
    sorted_ = std::move(all);
    return hashes;
  }

  const std::string& piece(int64_t first) {
    const int64_t size = traits_of(type).size;
    const int64_t length = std::min(piece_elements, count - first);
    bytes_.resize(static_cast<size_t>(length * size));
    if (!sorted_.empty()) {
      sorted_.copy(bytes_.data(), bytes_.size(), static_cast<size_t>(first * size));
    } else if (prepared_ == nullptr) {
      read_elements(stream_, file_, first, bytes_);
    } else {
      prepared_->read({start_.buffer, start_.offset_bytes + first * size}, bytes_);
    }
    return bytes_;
  }

  const ElementType type;
  const int64_t count;

 private:
  PreparedPlan* prepared_ = nullptr;
  Address start_;
  ArrayFile file_;
  std::ifstream stream_;
  std::string bytes_, sorted_;
};

// The largest magnitudes in a piece whose elements all agree.
struct Agreement {
  double largest_expected = 0;
  double largest_error = 0;
};

// The elements are taken in lanes, so that the compiler can use vector instructions.
template <class Stored, class Decode = std::identity>
std::optional<Agreement> agreement_of_reals(const std::string& actual, const std::string& expected, const Check& check,
                                            Decode decode = {}) {
  constexpr size_t lanes = 4;
  using Block = std::array<Stored, lanes>;
  if (actual.size() % sizeof(Block) != 0) return std::nullopt;
  std::array<double, lanes> largest{};
  std::array<double, lanes> errors{};
  std::array<double, lanes> misses{};
  const double atol = check.atol;
  const double rtol = check.rtol;
  for (size_t at = 0; at < actual.size(); at += sizeof(Block)) {
    Block ours{};
    Block theirs{};
    std::memcpy(ours.data(), actual.data() + at, sizeof ours);
    std::memcpy(theirs.data(), expected.data() + at, sizeof theirs);
    for (size_t i = 0; i < lanes; ++i) {
      const double size = std::abs(static_cast<double>(decode(theirs[i])));
      const double error = std::abs(static_cast<double>(decode(ours[i])) - decode(theirs[i]));
      largest[i] = size > largest[i] ? size : largest[i];
      errors[i] = error > errors[i] ? error : errors[i];
      misses[i] += error <= atol + rtol * size ? 0.0 : 1.0;
    }
  }
  const Agreement agreement{std::ranges::max(largest), std::ranges::max(errors)};
  const bool is_plain =
      std::ranges::max(misses) == 0 && std::isfinite(agreement.largest_expected + agreement.largest_error);
  return is_plain ? std::optional(agreement) : std::nullopt;
}

// A fast path for two pieces of one type. Empty if they have to be compared element by element.
std::optional<Agreement> plain_agreement(ElementType type, const std::string& actual, const std::string& expected,
                                         const Check& check) {
  if (type == ElementType::f32) return agreement_of_reals<float>(actual, expected, check);
  if (type == ElementType::f64) return agreement_of_reals<double>(actual, expected, check);
  if (const std::span<const float> values = short_float_values(type); !values.empty()) {
    const auto decode = [values](size_t bits) { return values[bits]; };
    return is_fp8(type) ? agreement_of_reals<uint8_t>(actual, expected, check, decode)
                        : agreement_of_reals<uint16_t>(actual, expected, check, decode);
  }
  const bool is_exact = check.atol == 0 && check.rtol < 1;
  return is_exact && actual == expected ? std::optional(Agreement()) : std::nullopt;
}

bool agrees(Exact actual, Exact expected, const Check& check) {
  if (std::isnan(actual) && std::isnan(expected)) return check.equal_nan;
  return actual == expected ||
         (std::isfinite(expected) && std::abs(actual - expected) <= check.atol + check.rtol * std::abs(expected));
}

// Rounds a tolerance up to two digits, so that the user can paste it into the file.
std::string tolerance_text(Exact least) {
  const Exact unit = std::pow(10.0L, std::floor(std::log10(least)) - 1);
  return fmt::format("{:.2g}", static_cast<double>((std::floor(least / unit) + 1) * unit));
}

// Collects the elements that fail a check, and words the error.
class Differences {
 public:
  Differences(const Check& check, std::string name, ElementType actual, ElementType expected)
      : check_(check), name_(std::move(name)), actual_type_(actual), expected_type_(expected) {}

  void add(int64_t index, Exact actual, Exact expected) {
    if (count_++ == 0) first_ = {index, actual, expected, 0};
    const Exact error = std::abs(actual - expected);
    if (!std::isfinite(error)) {
      ++not_finite_;
      return;
    }
    if (error > absolute_.error) absolute_ = {index, actual, expected, error};
    if (expected != 0 && error / std::abs(expected) > relative_.error)
      relative_ = {index, actual, expected, error / std::abs(expected)};
    passing_atol_ = std::max(passing_atol_, error - check_.rtol * std::abs(expected));
    passing_rtol_ = std::max(passing_rtol_, expected != 0 ? (error - check_.atol) / std::abs(expected) : HUGE_VALL);
  }

  void throw_if_any(int64_t elements) const {
    if (count_ == 0) return;
    std::string text = fmt::format("{}[{}] is {}, but {} has {}; {} of {} differ{}", name_, first_.index,
                                   element_text(actual_type_, first_.actual), check_.expected_name,
                                   element_text(expected_type_, first_.expected), count_, counted(elements, "element"),
                                   count_ == 1 ? "s" : "");
    if (check_.rtol > 0 || check_.atol > 0)
      text += fmt::format(" by more than rtol {:g} and atol {:g}", check_.rtol, check_.atol);
    if (count_ > 1 && absolute_.error > 0) text += ". Their largest absolute error is " + text_of(absolute_);
    if (count_ > 1 && relative_.error > 0) text += ", and their largest relative error is " + text_of(relative_);
    if (not_finite_ > 0) {
      text += fmt::format(". No tolerance would pass, since {} NaN or infinite on one side",
                          not_finite_ == 1 ? "1 is" : fmt::format("{} are", not_finite_));
    } else if (!check_.is_for_control && (traits_of(actual_type_).is_float || traits_of(expected_type_).is_float)) {
      text += fmt::format(". It would pass with atol: {}", tolerance_text(passing_atol_));
      if (passing_rtol_ < 1) text += fmt::format(", or with rtol: {}", tolerance_text(passing_rtol_));
    }
    throw PointError(Status::wrong, text);
  }

 private:
  struct Place {
    int64_t index = 0;
    Exact actual = 0, expected = 0, error = 0;
  };

  [[nodiscard]] std::string text_of(const Place& place) const {
    return fmt::format("{:.3g}, at {}[{}] ({} against {})", static_cast<double>(place.error), name_, place.index,
                       element_text(actual_type_, place.actual), element_text(expected_type_, place.expected));
  }

  const Check& check_;
  std::string name_;
  ElementType actual_type_, expected_type_;
  int64_t count_ = 0;
  int64_t not_finite_ = 0;
  Place first_, absolute_, relative_;
  Exact passing_atol_ = 0, passing_rtol_ = 0;
};

// Runs one check. Returns the hashes of the actual pieces, which verify() compares with those of the fill.
Words compare(const Check& check, const Buffer& buffer, Elements& actual, Elements& expected, Verified& verified) {
  const std::string& name = buffer.name;
  Words hashes;
  if (check.any_order) {
    hashes = actual.sort(static_cast<size_t>(buffer.lanes));
    expected.sort(static_cast<size_t>(buffer.lanes));
  }
  Differences differences(check, check.any_order ? fmt::format("sorted({})", name) : name, actual.type, expected.type);
  bool passes_zeros = check.atol > 0 || check.rtol >= 1;
  Exact largest = 0;
  Exact max_error = verified.max_error.value_or(0);
  std::vector<Exact> ours;
  std::vector<Exact> theirs;
  for (int64_t first = 0; first < actual.count; first += piece_elements) {
    const std::string& actual_bytes = actual.piece(first);
    const std::string& expected_bytes = expected.piece(first);
    if (!check.any_order) hashes.push_back(hash_text(actual_bytes));
    const auto plain =
        actual.type == expected.type ? plain_agreement(actual.type, actual_bytes, expected_bytes, check) : std::nullopt;
    if (plain) {
      passes_zeros = passes_zeros && agrees(0, plain->largest_expected, check);
      largest = std::max<Exact>(largest, plain->largest_expected);
      max_error = std::max<Exact>(max_error, plain->largest_error);
      continue;
    }
    ours.resize(static_cast<size_t>(std::min(piece_elements, actual.count - first)));
    theirs.resize(ours.size());
    load_elements(actual.type, actual_bytes.data(), ours);
    load_elements(expected.type, expected_bytes.data(), theirs);
    const int64_t start = first + (check.any_order ? 0 : check.actual.offset_bytes / traits_of(actual.type).size);
    for (size_t i = 0; i < ours.size(); ++i) {
      if (!agrees(ours[i], theirs[i], check)) differences.add(start + static_cast<int64_t>(i), ours[i], theirs[i]);
      passes_zeros = passes_zeros && agrees(0, theirs[i], check);
      largest = std::max(largest, std::abs(theirs[i]));
      // Equal infinities differ by NaN, which std::max passes over.
      max_error = std::max(max_error, std::abs(ours[i] - theirs[i]));
    }
  }
  differences.throw_if_any(actual.count);
  verified.max_error = static_cast<double>(max_error);
  if (passes_zeros && largest > 0) verified.passing_zeros[check.verification] = static_cast<double>(largest);
  return hashes;
}

}  // namespace

Verified verify(Device& device, const Plan& plan) {
  const InPhase phase(Phase::verify);
  Verified verified;
  std::vector<Words> hashes;
  const auto prepared = device.prepare(plan);
  prepared->run_for_outputs();
  for (const Check& check : plan.checks) {
    Elements actual(*prepared, plan, check.actual);
    const auto* address = std::get_if<Address>(&check.expected);
    Elements expected =
        address != nullptr ? Elements(*prepared, plan, *address) : Elements(std::get<ArrayFile>(check.expected));
    hashes.push_back(compare(check, plan.buffers[check.actual.buffer], actual, expected, verified));
  }

  prepared->fill_again();
  for (size_t i = 0; i < hashes.size(); ++i) {
    Elements fill(*prepared, plan, plan.checks[i].actual);
    int64_t piece = 0;
    const auto is_as_filled = [&](const std::string& hash) {
      return hash == hash_text(fill.piece(piece++ * piece_elements));
    };
    if (std::ranges::all_of(hashes[i], is_as_filled))
      verified.untouched.push_back(plan.buffers[plan.checks[i].actual.buffer].name);
  }
  return verified;
}

void save_output(Device& device, const Plan& plan, const Address& from, const std::string& path) {
  const InPhase phase(Phase::verify);
  const auto prepared = device.prepare(plan);
  prepared->run_for_outputs();
  Elements elements(*prepared, plan, from);
  // The file is in memory.
  require_host_room(static_cast<double>(elements.count * traits_of(elements.type).size));
  std::ofstream file(path, std::ios::binary);
  for (int64_t first = 0; first < elements.count; first += piece_elements) file << elements.piece(first);
  if (!file.flush())
    throw PointError(Status::failed, fmt::format("its output can't be kept: {}", std::strerror(errno)));
}

}  // namespace runner
