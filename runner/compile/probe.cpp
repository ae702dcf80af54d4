#include "runner/compile/probe.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace runner {
namespace {

constexpr std::string_view describe_source =
#include "runner/compile/embedded/describe.hpp.inc"
    ;
constexpr std::string_view invoke_source =
#include "runner/compile/embedded/invoke.hpp.inc"
    ;
constexpr std::string_view statuses_source =
#include "runner/compile/embedded/statuses.hpp.inc"
    ;

// As in describe.hpp, where the codes before these are those of ElementType.
constexpr uint32_t opaque_code = 12;
constexpr uint32_t boolean_code = 13;
constexpr uint32_t pointer_code = 14;
constexpr uint32_t stream_code = 15;
constexpr uint32_t end_code = 16;

struct Description {
  uint32_t type, size, alignment, pointee, pointee_alignment, pointee_is_const, is_plain;
  std::array<uint8_t, 32> fields, field_alignments;
};

ElementType element_of(uint32_t code) {
  if (code == boolean_code) return ElementType::u8;
  return code < opaque_code ? static_cast<ElementType>(code) : ElementType::bytes;
}

Words field_names(const Description& description) {
  Words names;
  for (const uint32_t code : description.fields) {
    if (code == end_code) return names;
    std::string_view name = code == boolean_code ? "bool" : traits_of(element_of(code)).name;
    if (code == opaque_code) name = "?";
    names.emplace_back(code == pointer_code || code == stream_code ? "ptr" : name);
  }
  return {};
}

Formal formal_of(const Description& description) {
  if (description.type < opaque_code) return number_formal(element_of(description.type));
  Formal formal;
  formal.size = description.size;
  formal.alignment = description.alignment;
  if (description.type == pointer_code) {
    formal = pointer_formal(element_of(description.pointee), description.pointee_is_const != 0);
    formal.alignment = description.pointee_alignment;
  } else if (description.type == opaque_code) {
    formal.form = description.is_plain != 0 ? Formal::Form::record : Formal::Form::object;
    formal.fields = field_names(description);
    formal.field_alignments.assign(description.field_alignments.begin(),
                                   description.field_alignments.begin() + std::ssize(formal.fields));
  } else {
    formal.form = description.type == stream_code ? Formal::Form::stream : Formal::Form::boolean;
  }
  return formal;
}

// From the global namespace, or `using namespace std` would make `copy` and `reduce` ambiguous.
std::string address_of(const std::string& name) { return (name.starts_with("::") ? "&" : "&::") + name; }

// "add(float*, int)" picks one of several overloads.
std::string routine_address(const std::string& name, bool among_kernels) {
  const size_t open = name.find('(');
  if (open != std::string::npos && name.ends_with(')')) {
    return fmt::format("runner_probe::Overload<void{}>::of({})", name.substr(open), address_of(name.substr(0, open)));
  }
  return among_kernels ? fmt::format("runner_probe::kernel({})", address_of(name)) : address_of(name);
}

// A macro from -D, such as T or P, must not reach our own source.
std::string without_macros_of(const Words& options, std::string text) {
  for (const std::string& option : options) {
    const std::string name = option.starts_with("-D") ? option.substr(2, option.find('=') - 2) : "";
    if (is_name(name))
      text = fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n{1}#pragma pop_macro(\"{0}\")\n", name, text);
  }
  return text;
}

}  // namespace

// Macros and paths go here and not on a command line, where nvcc would hand them to a shell.
std::string plain_source(const CodeFile& file) {
  std::string text;
  for (const auto& [name, value] : file.defines) text += fmt::format("#define {} {}\n", name, value);
  if (file.path.ends_with(".c")) text += "#define restrict __restrict__\n";
  if (file.inline_source) {
    const std::string name = replace_all(replace_all(printable(file.path), "\\", "\\\\"), "\"", "\\\"");
    return text + fmt::format("#line {} \"{}\"\n{}\n\n", file.first_line, name, *file.inline_source);
  }
  if (file.path.find_first_of("\"\n") != std::string::npos) {
    throw CompileError("C++ can't include a path that has a double quote or a line break in it");
  }
  return text + fmt::format("#include \"{}\"\n", file.path);
}

Words address_expressions(const Recipe& recipe, bool plain) {
  Words addresses;
  for (const std::string& name : recipe.routines)
    addresses.push_back(routine_address(name, !plain && !recipe.file.on_host));
  for (const std::string& name : recipe.variables) addresses.push_back(address_of(name));
  return addresses;
}

std::string probing_source(const Recipe& recipe) {
  const bool on_host = recipe.file.on_host;
  std::string text =
      without_macros_of(recipe.file.options, fmt::format("{}{}", describe_source, on_host ? invoke_source : ""));
  text += plain_source(recipe.file) + "#line 1 \"<experiment>\"\n";
  const Words addresses = address_expressions(recipe);
  for (size_t i = 0; i < addresses.size(); ++i) {
    text +=
        fmt::format("{} auto runner_types_{} = runner_probe::{}({});\n", on_host ? "extern constexpr" : "__device__", i,
                    i < recipe.routines.size() ? "parameters" : "element", addresses[i]);
  }
  if (!on_host) return text;
  text += statuses_source;
  for (size_t i = 0; i < addresses.size(); ++i) {
    text +=
        fmt::format("extern \"C\" void {}(void** runner_arguments) {{ runner_probe::invoke({}, runner_arguments); }}\n",
                    call_symbol(i), addresses[i]);
  }
  return text;
}

std::vector<Formal> described_types(const Elf& binary, size_t number) {
  const std::string_view bytes = binary.symbol(fmt::format("runner_types_{}", number)).bytes;
  std::vector<Formal> formals;
  for (size_t at = 0; at + sizeof(Description) < bytes.size(); at += sizeof(Description)) {
    formals.push_back(formal_of(read_at<Description>(bytes, at)));
  }
  return formals;
}

std::string call_symbol(size_t number) { return fmt::format("runner_call_{}", number); }

}  // namespace runner
