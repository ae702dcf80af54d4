// Turns steps' references into a plan's buffers, streams and events, adding each when it is first used.
#pragma once

#include <map>
#include <utility>

#include "runner/plan/plan.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {

class Resources {
 public:
  Resources(PointScope& scope, Plan& plan) : scope_(scope), plan_(plan) {}

  [[nodiscard]] PointScope& scope() const { return scope_; }
  [[nodiscard]] const Buffer& buffer(const Address& address) const { return plan_.buffers[address.buffer]; }
  [[nodiscard]] int64_t bytes_behind(const Address& address) const {
    return buffer(address).bytes - address.offset_bytes;
  }

  // These throw InputError.
  Address address(const Expr& expr);
  size_t stream(const Expr& expr);  // the legacy stream if absent
  size_t event(const Expr& expr);
  Sync sync_target(const Expr& expr);

  [[nodiscard]] bool is_stream(const Value& value) const;
  [[nodiscard]] bool is_legacy(size_t stream) const { return plan_.streams[stream].kind == Stream::Kind::legacy; }

  // Between these two, steps with no stream, or with the one that the graph is launched in, go to the capture stream,
  // which is returned.
  size_t start_capture(size_t launch_stream);
  void end_capture() { captured_for_.reset(); }
  [[nodiscard]] bool capturing() const { return captured_for_.has_value(); }

 private:
  // A declaration's slot, and the member of its pool.
  using Member = std::pair<size_t, int64_t>;

  size_t stream(const Reference& reference, Span span);
  size_t builtin_stream(const std::string& name, Stream::Kind kind);
  [[nodiscard]] size_t slot_of(const Reference& reference, Symbol::Kind kind, std::string_view noun, Span span) const;
  void check_member(const Reference& reference, const Expr& count, Span span);

  PointScope& scope_;
  Plan& plan_;
  std::map<size_t, size_t> buffers_;
  std::map<Member, size_t> streams_, events_;
  std::map<Stream::Kind, size_t> builtin_streams_;
  std::map<int, size_t> capture_streams_;  // by priority
  std::optional<size_t> captured_for_;
};

// Throws InputError if the file is no array of this many elements.
ArrayFile array_file(const Expr& path, ElementType type, int64_t count, std::string_view buffer);

Buffer build_buffer(const BufferDeclaration& declaration, PointScope& scope);

}  // namespace runner
