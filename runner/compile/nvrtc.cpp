// NVRTC compiles a variant in a tenth of nvcc's time, but takes no host code. It doesn't say which headers it read, so
// it is handed the user's as text, and can open only the toolkit's.
#include <algorithm>
#include <filesystem>
#include <memory>

#include <fmt/format.h>

#include "runner/compile/probe.hpp"
#include "runner/compile/scan.hpp"
#include "runner/compile/tools.hpp"
#include "runner/support/files.hpp"
#include "runner/support/library.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

// A toolkit need not have nvrtc.h, so the types are spelt out.
struct Nvrtc {
  using Program = void*;

  Library library;
  int (*version)(int*, int*) = library.function<int(int*, int*)>("nvrtcVersion");
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*) =
      library.function<int(Program*, const char*, const char*, int, const char* const*, const char* const*)>(
          "nvrtcCreateProgram");
  int (*destroy)(Program*) = library.function<int(Program*)>("nvrtcDestroyProgram");
  int (*add_name)(Program, const char*) = library.function<int(Program, const char*)>("nvrtcAddNameExpression");
  int (*compile)(Program, int,
                 const char* const*) = library.function<int(Program, int, const char* const*)>("nvrtcCompileProgram");
  int (*lowered)(Program, const char*,
                 const char**) = library.function<int(Program, const char*, const char**)>("nvrtcGetLoweredName");

  // "CUBIN", "PTX" or "ProgramLog".
  std::string output(Program program, std::string_view part) const {
    size_t size = 0;
    library.function<int(Program, size_t*)>(fmt::format("nvrtcGet{}Size", part).c_str())(program, &size);
    std::string bytes(size, '\0');
    library.function<int(Program, char*)>(fmt::format("nvrtcGet{}", part).c_str())(program, bytes.data());
    return bytes;
  }
};

// The user's files, under the names by which they are included.
class Headers {
 public:
  explicit Headers(const CodeFile& file) : folders_(include_folders(file)) { follow(plain_source(file), file.folder); }

  bool complete = true;
  std::map<std::string, std::string> path_of_name;
  std::map<std::string, std::string> text_of_path;

 private:
  [[nodiscard]] std::string locate(const Scanned::Include& include, const std::string& beside) const {
    Words folders = folders_;
    if (include.quoted) folders.insert(folders.begin(), beside);
    for (const std::string& folder : folders) {
      std::error_code missing;
      if (auto path = std::filesystem::path(folder) / include.name; is_regular_file(path, missing)) {
        return std::filesystem::canonical(path.parent_path()) / path.filename();
      }
    }
    return "";
  }

  void follow(const std::string& text, const std::string& folder) {
    const Scanned scanned = scan_source(text);
    if (scanned.includes_by_macro) complete = false;
    for (const Scanned::Include& include : scanned.includes) {
      const std::string path = locate(include, folder);
      if (path_of_name.try_emplace(include.name, path).first->second != path) complete = false;
      if (path.empty() || text_of_path.contains(path)) continue;
      const auto header = read_file(path);
      if (!header) complete = false;
      follow(text_of_path[path] = header.value_or(""), std::filesystem::path(path).parent_path());
    }
  }

  Words folders_;
};

bool reads_other_files(const Words& options) {
  const auto names_a_file = [](const std::string& option) {
    return option.starts_with("-I") || option.starts_with("-i") || option.find("include") != std::string::npos;
  };
  const auto is_set = [](const char* name) { return !environment_variable(name).empty(); };
  return std::ranges::any_of(options, names_a_file) || is_set("NVCC_PREPEND_FLAGS") || is_set("NVCC_APPEND_FLAGS");
}

std::vector<const char*> c_strings(const Words& words) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  return pointers;
}

Words nvrtc_options(const CodeFile& file, const Toolchain& tools, int version) {
  Words options = device_options(file, tools);
  // To nvcc these concern host code alone. NVRTC refuses them.
  std::erase_if(options, [](const std::string& option) { return option == "-O2" || option == "-O3"; });
  options.insert(options.end(), {"-w", "--no-source-include", "--ptxas-options=-v", "-I" + tools.root + "/include",
                                 "-I" + tools.root + "/include/cccl"});
  // Its own cache starts the driver, and has no log to give.
  if (version >= 1209) options.emplace_back("--no-cache");
  return options;
}

std::optional<Built> run_nvrtc(const Nvrtc& nvrtc, const Recipe& recipe, const Headers& headers,
                               const Toolchain& tools) {
  Built built;
  Words names;
  Words texts;
  for (const auto& [name, path] : headers.path_of_name) {
    if (path.empty()) continue;
    names.push_back(name);
    texts.push_back(headers.text_of_path.at(path));
    built.inputs.insert(path);
  }
  int major = 0;
  int minor = 0;
  nvrtc.version(&major, &minor);
  built.compiler = fmt::format("nvrtc {}.{}", major, minor);

  Nvrtc::Program program = nullptr;
  if (nvrtc.create(&program, probing_source(recipe).c_str(), "probe.cu", static_cast<int>(names.size()),
                   c_strings(texts).data(), c_strings(names).data()) != 0) {
    return std::nullopt;
  }
  const std::unique_ptr<Nvrtc::Program, int (*)(Nvrtc::Program*)> owner(&program, nvrtc.destroy);
  const Words addresses = address_expressions(recipe, true);
  for (const std::string& address : addresses) nvrtc.add_name(program, address.c_str());
  const Words options = nvrtc_options(recipe.file, tools, major * 100 + minor);
  if (nvrtc.compile(program, static_cast<int>(options.size()), c_strings(options).data()) != 0) return std::nullopt;

  for (const std::string& address : addresses) {
    const char* symbol = nullptr;
    if (nvrtc.lowered(program, address.c_str(), &symbol) != 0) return std::nullopt;
    built.symbols.emplace_back(symbol);
  }
  built.binary = nvrtc.output(program, "CUBIN");
  built.ptx = nvrtc.output(program, "PTX");
  built.log = nvrtc.output(program, "ProgramLog");
  if (built.binary.empty()) return std::nullopt;
  return built;
}

}  // namespace

std::optional<Built> build_with_nvrtc(const Recipe& recipe, const Toolchain& tools) {
  if (tools.nvrtc.empty() || reads_other_files(recipe.file.options)) return std::nullopt;
  const Headers headers(recipe.file);
  if (!headers.complete) return std::nullopt;
  static const Nvrtc nvrtc{Library(tools.nvrtc)};
  return run_nvrtc(nvrtc, recipe, headers, tools);
}

}  // namespace runner
