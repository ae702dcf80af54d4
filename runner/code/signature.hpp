#pragma once

#include <string>
#include <vector>

#include "runner/expression/element_type.hpp"

namespace runner {

// A parameter of a kernel or a function, or an element of a variable.
struct FormalParameter {
  enum class Form : uint8_t {
    number,
    boolean,
    pointer,
    stream,
    record,   // a struct passed by value
    object,   // one that its bytes alone don't make
    unknown,  // a binary tells only the size
  };
  // How many elements a built-in needs behind a pointer.
  enum class Extent : uint8_t {
    unknown,
    n,     // the argument `n`, or the grid's threads along x if those are fewer
    block  // the block's threads along x
  };

  std::string name;  // only built-ins have one
  Form form = Form::unknown;
  ElementType type = ElementType::bytes;  // of a number or behind a pointer; `bytes` stands for any other
  int64_t size = 0;
  int64_t alignment = 1;  // for a pointer, that of its target
  bool read_only = false;
  Extent extent = Extent::unknown;
  Words fields;  // a record's innermost ones, if they are known: a type's name, "bool", "ptr" or "?"
  std::vector<uint8_t> field_alignments = {};  // NOLINT(readability-redundant-member-init): most leave it out
  bool to_pointers = false;                    // as `float**`; its `type` is then u64

  [[nodiscard]] std::string text() const;
};

FormalParameter number_formal(ElementType type, std::string name = "");
FormalParameter pointer_formal(ElementType type, bool read_only, std::string name = "");
FormalParameter pointer_to_pointers(bool read_only);

struct Signature {
  std::string name;
  std::vector<FormalParameter> parameters;

  // "scale(f32* in, f32* out, i32 n, f32 factor)"
  [[nodiscard]] std::string text() const;
};

}  // namespace runner
