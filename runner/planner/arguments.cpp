#include "runner/planner/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include <fmt/format.h>

#include "runner/expression/elements.hpp"
#include "runner/planner/tensor_map.hpp"

namespace runner {
namespace {

using Form = FormalParameter::Form;

bool names_something(const Value& value) {
  return std::holds_alternative<std::string>(value) || std::holds_alternative<Reference>(value);
}

FormalParameter formal_named(const std::string& type) {
  if (type == "ptr") return pointer_formal(ElementType::bytes, false);
  FormalParameter formal = number_formal(find_element_type(type).value_or(ElementType::u8));
  if (type == "bool") formal.form = Form::boolean;
  return formal;
}

// CUDA passes fp8 values as plain bytes too.
bool may_point_to(ElementType target, ElementType held) {
  const auto is_fp8_as_byte = [](ElementType one, ElementType other) {
    return is_fp8(one) && (other == ElementType::u8 || other == ElementType::i8);
  };
  return target == held || target == ElementType::bytes || held == ElementType::bytes || is_fp8_as_byte(target, held) ||
         is_fp8_as_byte(held, target);
}

void pad_to(int64_t alignment, Packed& packed) {
  packed.bytes.resize(static_cast<size_t>((std::ssize(packed.bytes) + alignment - 1) / alignment * alignment));
}

void append(const Packed& part, int64_t alignment, Packed& whole) {
  pad_to(alignment, whole);
  for (const auto& [offset, address] : part.pointers)
    whole.pointers.emplace_back(std::ssize(whole.bytes) + offset, address);
  whole.bytes += part.bytes;
  whole.text += (whole.text.empty() ? "" : ", ") + part.text;
}

void flatten_rows(const ArgumentSpec& given, std::vector<ArgumentSpec>& items) {
  if (!given.is_list()) items.push_back(given);
  for (const ArgumentSpec& item : given.items) flatten_rows(item, items);
}

// Converts values to arguments or to a variable's bytes. `title` is a function so that the text is made only for an
// error, since a plan may have a million arguments.
class Packer {
 public:
  Packer(Resources& resources, bool on_host, std::function<std::string()> title)
      : resources_(resources), on_host_(on_host), title_(std::move(title)) {}

  [[noreturn]] void refuse(const ArgumentSpec& given, const std::string& problem) const {
    throw ArgumentMismatch(given.span, title_() + " " + problem);
  }

  Argument argument(const FormalParameter& formal, const ArgumentSpec& given) {
    if (!given.box.empty()) {
      if (formal.size == TensorMap::bytes) return build_tensor_map(given, resources_);
      refuse(given,
             fmt::format("is {}, but a tensor map is passed as 'const __grid_constant__ CUtensorMap'", formal.text()));
    }
    if (formal.form == Form::record && formal.size == TensorMap::bytes && formal.fields.size() != 1 && !given.is_list())
      refuse(given,
             "is a struct, which takes a list of fields; for a CUtensorMap, write {tensor_map: x, box: [32, 64]}");
    if (formal.form == Form::object)
      refuse(given, "is an object that can't be copied as plain bytes; pass a pointer and a size instead");
    if (formal.form == Form::record || (formal.form == Form::unknown && given.is_list())) return record(formal, given);
    if (given.is_list()) refuse(given, "takes one value, not a list");
    const Value value = resources_.scope().value(given.value);
    if (is_unknown(value)) throw AlreadyReported();
    if (formal.form == Form::unknown) return argument(guess(formal, given, value), given);
    if (!given.type.empty() && given.type != (formal.form == Form::pointer ? "ptr" : formal.text())) {
      refuse(given, fmt::format("is {}, not {}", formal.text(), given.type));
    }
    if (formal.form == Form::stream) return stream(given, value);
    return formal.form == Form::pointer ? pointer(formal, given, value) : number(formal, given, value);
  }

  Packed packed(const FormalParameter& formal, const ArgumentSpec& given) {
    if (!given.box.empty()) refuse(given, "can't hold a tensor map, which must be an argument of its own");
    const Argument built = argument(formal, given);
    if (const auto* already = std::get_if<Packed>(&built)) return *already;
    if (const auto* address = std::get_if<Address>(&built)) {
      return {std::string(sizeof(void*), '\0'), {{0, *address}}, to_text(resources_.scope().value(given.value))};
    }
    if (std::holds_alternative<StreamArgument>(built)) refuse(given, "can't be a stream");
    return stored(
        formal.form == Form::unknown ? guess(formal, given, resources_.scope().value(given.value)).type : formal.type,
        exact_of(resources_.scope().value(given.value)).value_or(0));
  }

 private:
  static Packed stored(ElementType type, Exact number) {
    Packed packed{std::string(static_cast<size_t>(traits_of(type).size), '\0'), {}, element_text(type, number)};
    store_element(type, number, packed.bytes.data());
    return packed;
  }

  // Guesses a parameter's type from the value, when only its size is known.
  [[nodiscard]] FormalParameter guess(const FormalParameter& formal, const ArgumentSpec& given,
                                      const Value& value) const {
    std::string type = given.type;
    if (type.empty() && names_something(value)) type = "ptr";
    if (type.empty()) {
      const char* kind = exact_of(value) < 0 ? "i" : "u";
      type = fmt::format("{}{}", std::holds_alternative<double>(value) ? "f" : kind, formal.size * 8);
    }
    FormalParameter guessed = formal_named(type);
    if (guessed.size == formal.size && (type != "f8")) return guessed;
    refuse(given, fmt::format("has {}, which {} doesn't", counted(formal.size, "byte"),
                              given.type.empty() ? describe(value) : type));
  }

  [[nodiscard]] Argument number(const FormalParameter& formal, const ArgumentSpec& given, const Value& value) const {
    if (formal.form == Form::boolean) {
      const auto* word = std::get_if<std::string>(&value);
      const auto meaning = word != nullptr ? boolean_word(*word) : std::nullopt;
      const auto truth = exact_of(meaning ? Value(*meaning) : value);
      if (truth != 0 && truth != 1) refuse(given, fmt::format("must be true or false, but is {}", describe(value)));
      return stored(ElementType::u8, truth.value_or(0));
    }
    const auto exact = exact_of(value);
    if (!exact || (std::holds_alternative<bool>(value) && !formal.name.empty())) {
      refuse(given, fmt::format("must be a number, but is {}", describe(value)));
    }
    if (const std::string problem = mismatch(formal.type, *exact); !problem.empty()) {
      refuse(given, fmt::format("is {}, which {}{}", to_text(value), problem,
                                problem.ends_with("whole") ? "; divide with // or ceil_div(a, b) to round" : ""));
    }
    if (formal.type == ElementType::i32) return static_cast<int32_t>(*exact);
    if (formal.type == ElementType::f32) return static_cast<float>(*exact);
    if (formal.type == ElementType::f64) return static_cast<double>(*exact);
    return stored(formal.type, *exact);
  }

  Argument stream(const ArgumentSpec& given, const Value& value) {
    if (!on_host_) refuse(given, "is a stream, which only a host function can be given");
    if (value == Value(int64_t{0})) return StreamArgument{resources_.stream(Expr())};
    if (!resources_.is_stream(value)) refuse(given, fmt::format("must be a stream, but is {}", describe(value)));
    return StreamArgument{resources_.stream(given.value)};
  }

  Argument pointer(const FormalParameter& formal, const ArgumentSpec& given, const Value& value) {
    const bool is_null = given.value.kind == Expr::Kind::literal && value == Value(int64_t{0});
    if (is_null && formal.name.empty()) return stored(ElementType::u64, 0);
    if (!names_something(value) || resources_.is_stream(value))
      refuse(given, fmt::format("must be a buffer, but is {}", describe(value)));
    const Address address = resources_.address(given.value);
    const Buffer& buffer = resources_.buffer(address);
    if (!may_point_to(formal.type, buffer.type)) {
      refuse(given, fmt::format("must hold {}, but '{}' holds {}",
                                formal.to_pointers ? "addresses, as ptr, u64 or bytes" : traits_of(formal.type).name,
                                buffer.name, traits_of(buffer.type).name));
    }
    if (address.offset_bytes % formal.alignment != 0) {
      refuse(given, fmt::format("is misaligned: {} bytes into '{}'", address.offset_bytes, buffer.name));
    }
    if (!on_host_ && buffer.memory == Memory::pageable) {
      refuse(given, fmt::format("is '{}', in pageable memory, which a kernel can't reach", buffer.name));
    }
    return address;
  }

  // The type of a struct's field. A field given without a type is a buffer, and so a pointer.
  static std::string type_of_field(const ArgumentSpec& given) { return given.type.empty() ? "ptr" : given.type; }

  static int64_t alignment_of(const ArgumentSpec& given) {
    int64_t widest = given.is_list() ? 1 : formal_named(type_of_field(given)).size;
    for (const ArgumentSpec& item : given.items) widest = std::max(widest, alignment_of(item));
    return widest;
  }

  // Appends a struct's fields, with padding. `alignments` has an entry for each remaining field, or is empty if
  // unknown.
  void lay_out(const ArgumentSpec& given, std::span<const uint8_t>& alignments, Packed& out) {
    if (!given.is_list()) {
      if (given.type.empty() && !names_something(resources_.scope().value(given.value))) {
        refuse(given, "is a struct, whose fields each need a type: [{i32: n}, {f32: 0.5}]");
      }
      append(packed(formal_named(type_of_field(given)), given),
             std::max<int64_t>(alignment_of(given), alignments.empty() ? 1 : alignments[0]), out);
      alignments = alignments.subspan(alignments.empty() ? 0 : 1);
      return;
    }
    pad_to(alignment_of(given), out);
    for (const ArgumentSpec& item : given.items) lay_out(item, alignments, out);
    pad_to(alignment_of(given), out);
  }

  // Compares the given fields with the struct's. The check is skipped if the struct has bit-fields, which make its
  // fields add up to more than its size, or if extra fields are given, as when padding is spelt out.
  void check_fields(const FormalParameter& formal, const ArgumentSpec& given,
                    const std::vector<ArgumentSpec>& fields) const {
    int64_t known_bytes = 0;
    for (const std::string& type : formal.fields) known_bytes += formal_named(type).size;
    if (known_bytes > formal.size || fields.size() > formal.fields.size()) return;
    if (fields.size() < formal.fields.size())
      refuse(given, fmt::format("has {}, not {}", counted(std::ssize(formal.fields), "field"), fields.size()));
    for (size_t i = 0; i < fields.size(); ++i) {
      if (type_of_field(fields[i]) == formal.fields[i] || formal.fields[i] == "?") continue;
      refuse(fields[i], fmt::format("has {} as field {}, not {}", formal.fields[i], i + 1, type_of_field(fields[i])));
    }
  }

  Packed record(const FormalParameter& formal, const ArgumentSpec& given) {
    std::vector<ArgumentSpec> fields;
    flatten_rows(given, fields);
    std::span<const uint8_t> alignments;
    if (fields.size() == formal.fields.size()) alignments = formal.field_alignments;
    Packed packed;
    lay_out(given, alignments, packed);
    packed.text = "{" + packed.text + "}";
    check_fields(formal, given, fields);
    // Add the struct's tail padding only if its fields are known. Otherwise the user must spell out every byte.
    if (fields.size() == formal.fields.size()) pad_to(formal.alignment, packed);
    if (fields.empty() && formal.size == 1) packed.bytes.resize(1);
    if (std::ssize(packed.bytes) != formal.size) {
      refuse(given, fmt::format("has {}, but these fields make {}", counted(formal.size, "byte"), packed.bytes.size()));
    }
    return packed;
  }

  Resources& resources_;
  bool on_host_;
  std::function<std::string()> title_;
};

// The element type of a variable. A prebuilt binary gives only the variable's size, so the list is assumed to fill it
// exactly, with floats if any value is a float.
FormalParameter element_for(const Variable& variable, const std::vector<ArgumentSpec>& items, PointScope& scope) {
  if (variable.element.form != Form::unknown || items.empty()) return variable.element;
  if (!items[0].type.empty() && !items[0].is_list()) return formal_named(items[0].type);
  FormalParameter element;
  element.size = variable.bytes / std::ssize(items);
  const bool any_real = std::ranges::any_of(
      items, [&](const ArgumentSpec& item) { return std::holds_alternative<double>(scope.value(item.value)); });
  const auto type = find_element_type(fmt::format("f{}", element.size * 8));
  return any_real && type ? number_formal(*type) : element;
}

}  // namespace

std::string argument_title(const Signature& signature, size_t number) {
  const std::string& name = signature.parameters[number].name;
  return fmt::format("argument {}{} of {}", number + 1, name.empty() ? "" : fmt::format(" ('{}')", name),
                     signature.text());
}

std::vector<Argument> build_arguments(const Signature& signature, const ArgumentSpecs& given, Resources& resources,
                                      bool on_host) {
  const size_t wanted = signature.parameters.size();
  const size_t count = given.each.size();
  if (count != wanted) {
    std::string which =
        fmt::format("argument {} is {}", std::min(count, wanted) + 1, count < wanted ? "missing" : "one too many");
    if (count < wanted && !signature.parameters[count].name.empty())
      which = fmt::format("'{}' is missing", signature.parameters[count].name);
    throw ArgumentMismatch(given.span, fmt::format("{} takes {}, not {}: {}", signature.text(),
                                                   counted(static_cast<int64_t>(wanted), "argument"), count, which));
  }
  std::vector<Argument> arguments;
  arguments.reserve(wanted);
  Packer packer(resources, on_host, [&] { return argument_title(signature, arguments.size()); });
  for (size_t i = 0; i < wanted; ++i) arguments.push_back(packer.argument(signature.parameters[i], given.each[i]));
  return arguments;
}

Assignment build_assignment(const Variable& variable, const SymbolDeclaration& symbol, Resources& resources) {
  const ArgumentSpec& given = symbol.value;
  Packer packer(resources, false, [&] { return fmt::format("the variable '{}'", symbol.name); });
  Assignment assignment{variable.symbol, {}, 0};
  const Form form = variable.element.form;
  if (!given.is_list() && given.type.empty() && given.box.empty() && form != Form::pointer &&
      names_something(resources.scope().value(given.value))) {
    const Address address = resources.address(given.value);
    const Buffer& buffer = resources.buffer(address);
    if (form == Form::number && buffer.type != variable.element.type && buffer.type != ElementType::bytes) {
      packer.refuse(given, fmt::format("holds {}, but '{}' holds {}", variable.element.text(), buffer.name,
                                       traits_of(buffer.type).name));
    }
    assignment = {variable.symbol, address, resources.bytes_behind(address)};
  } else {
    std::vector<ArgumentSpec> items;
    const bool holds_structs = form == Form::record || form == Form::object;
    if (!holds_structs) flatten_rows(given, items);
    if (holds_structs)
      items = variable.bytes > variable.element.size && given.is_list() ? given.items : std::vector{given};
    const FormalParameter element = element_for(variable, items, resources.scope());
    Packed all;
    for (const ArgumentSpec& item : items) append(packer.packed(element, item), 1, all);
    assignment = {variable.symbol, all, std::ssize(all.bytes)};
  }
  if (assignment.bytes > variable.bytes) {
    packer.refuse(given,
                  fmt::format("has {}, but this gives it {}", counted(variable.bytes, "byte"), assignment.bytes));
  }
  return assignment;
}

}  // namespace runner
