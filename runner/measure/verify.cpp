#include "runner/measure/verify.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "runner/expression/elements.hpp"
#include "runner/support/hash.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

constexpr int64_t piece_elements = 1 << 18;

// The elements of a buffer or of a file, a piece at a time.
class Elements {
 public:
  Elements(PreparedPlan& prepared, const Plan& plan, const Address& start)
      : type(plan.buffers[start.buffer].type),
        count((plan.buffers[start.buffer].bytes - start.offset_bytes) / traits_of(type).size),
        prepared_(&prepared),
        start_(start) {}
  explicit Elements(const ArrayFile& file) : type(file.type), count(file.count), file_(file) {}

  const std::string& piece(int64_t first) {
    const int64_t size = traits_of(type).size;
    const int64_t length = std::min(piece_elements, count - first);
    if (prepared_ == nullptr) return bytes_ = read_elements(file_, first, length);
    bytes_.resize(static_cast<size_t>(length * size));
    prepared_->read({start_.buffer, start_.offset_bytes + first * size}, bytes_);
    return bytes_;
  }

  const ElementType type;
  const int64_t count;

 private:
  PreparedPlan* prepared_ = nullptr;
  Address start_;
  ArrayFile file_;
  std::string bytes_;
};

template <class Real>
bool has_nan(const std::string& bytes) {
  bool found = false;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Real)) {
    Real value = 0;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    found |= std::isnan(value);
  }
  return found;
}

// Most pieces are equal to the bit, which is far quicker to see.
bool is_plainly_equal(ElementType type, const std::string& actual, const std::string& expected) {
  if (actual != expected) return false;
  if (type == ElementType::f32) return !has_nan<float>(actual);
  return type == ElementType::f64 ? !has_nan<double>(actual) : !traits_of(type).is_float;
}

bool agrees(Exact actual, Exact expected, const Check& check) {
  if (std::isnan(actual) && std::isnan(expected)) return check.nan_matches_nan;
  return actual == expected ||
         (std::isfinite(expected) && std::abs(actual - expected) <= check.atol + check.rtol * std::abs(expected));
}

// Returns the hashes of the actual pieces.
Words compare(const Check& check, const std::string& name, Elements& actual, Elements& expected) {
  Words hashes;
  int64_t differing = 0;
  std::string first_difference;
  std::vector<Exact> ours;
  std::vector<Exact> theirs;
  for (int64_t first = 0; first < actual.count; first += piece_elements) {
    const std::string& actual_bytes = actual.piece(first);
    const std::string& expected_bytes = expected.piece(first);
    hashes.push_back(hash_text(actual_bytes));
    if (actual.type == expected.type && is_plainly_equal(actual.type, actual_bytes, expected_bytes)) continue;
    ours.resize(static_cast<size_t>(std::min(piece_elements, actual.count - first)));
    theirs.resize(ours.size());
    load_elements(actual.type, actual_bytes.data(), ours);
    load_elements(expected.type, expected_bytes.data(), theirs);
    for (size_t i = 0; i < ours.size(); ++i) {
      if (agrees(ours[i], theirs[i], check) || differing++ > 0) continue;
      const int64_t index = check.actual.offset_bytes / traits_of(actual.type).size + first + static_cast<int64_t>(i);
      first_difference = fmt::format("{}[{}] is {}, but {} has {}", name, index, element_text(actual.type, ours[i]),
                                     check.expected_name, element_text(expected.type, theirs[i]));
    }
  }
  if (differing == 0) return hashes;
  const std::string tolerance = check.rtol > 0 || check.atol > 0
                                    ? fmt::format(" by more than rtol {:g} and atol {:g}", check.rtol, check.atol)
                                    : "";
  throw PointError(Status::wrong, fmt::format("{}; {} of {} differ{}{}", first_difference, differing,
                                              counted(actual.count, "element"), differing == 1 ? "s" : "", tolerance));
}

}  // namespace

Words verify(Device& device, const Plan& plan) {
  const InPhase phase(Phase::verify);
  std::vector<Words> hashes;
  const auto prepared = device.prepare(plan);
  prepared->run_for_outputs();
  for (const Check& check : plan.checks) {
    Elements actual(*prepared, plan, check.actual);
    const auto* address = std::get_if<Address>(&check.expected);
    Elements expected =
        address != nullptr ? Elements(*prepared, plan, *address) : Elements(std::get<ArrayFile>(check.expected));
    hashes.push_back(compare(check, plan.buffers[check.actual.buffer].name, actual, expected));
  }

  prepared->fill_again();
  Words untouched;
  for (size_t i = 0; i < hashes.size(); ++i) {
    Elements fill(*prepared, plan, plan.checks[i].actual);
    int64_t piece = 0;
    const auto is_as_filled = [&](const std::string& hash) {
      return hash == hash_text(fill.piece(piece++ * piece_elements));
    };
    if (std::ranges::all_of(hashes[i], is_as_filled))
      untouched.push_back(plan.buffers[plan.checks[i].actual.buffer].name);
  }
  return untouched;
}

void save_output(Device& device, const Plan& plan, const Address& from, const std::string& path) {
  const InPhase phase(Phase::verify);
  const auto prepared = device.prepare(plan);
  prepared->run_for_outputs();
  Elements elements(*prepared, plan, from);
  std::ofstream file(path, std::ios::binary);
  for (int64_t first = 0; first < elements.count; first += piece_elements) file << elements.piece(first);
  if (!file.flush())
    throw PointError(Status::failed, fmt::format("its output can't be kept: {}", std::strerror(errno)));
}

}  // namespace runner
