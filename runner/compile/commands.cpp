// The compilers that are programs: nvcc and the host's.
#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "runner/compile/probe.hpp"
#include "runner/compile/tools.hpp"
#include "runner/support/files.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// The prerequisites in a rule for make.
Words prerequisites(const std::string& rule) {
  Words paths(1);
  for (size_t at = std::min(rule.find(':'), rule.size()) + 1; at < rule.size() && rule[at] != '\n'; ++at) {
    const std::string_view pair = std::string_view(rule).substr(at, 2);
    const bool escaped = pair == "\\ " || pair == "\\#" || pair == "$$";
    if (escaped || pair == "\\\n") ++at;
    if (escaped || (rule[at] != ' ' && rule[at] != '\n')) {
      paths.back() += rule[at];
    } else {
      paths.emplace_back();
    }
  }
  std::erase(paths, "");
  return paths;
}

// A temporary folder, and the commands that are run on what is in it.
class Workbench {
 public:
  explicit Workbench(const CodeFile& file) : file_(file) {}

  [[nodiscard]] std::string path(const char* name) const { return folder_.path() / name; }
  std::string write(const char* name, std::string_view text) const {
    write_file(path(name), text);
    return path(name);
  }
  [[nodiscard]] std::string read(const char* name) const { return read_file(path(name)).value_or(""); }

  // Returns what it printed. Include folders go through CPATH, since nvcc would hand an -I to a shell.
  std::string run(const Words& command) const {  // NOLINT(modernize-use-nodiscard): few callers need the output
    const Words folders = include_folders(file_);
    for (const std::string& folder : folders) {
      if (folder.find(':') != std::string::npos)
        throw CompileError("a folder to include from can't have ':' in its path: " + folder);
    }
    const std::string search = joined(folders + split(environment_variable("CPATH"), ":"), ":");
    Process process(command, {1, Wiring::Errors::to_socket, {{"CPATH", search}, {"TMPDIR", folder_.path()}}});
    const std::string output = replace_all(process.read_all(), path(""), "");
    const int status = process.wait();
    if (status == 0) return output;
    throw CompileError("", output.empty() ? fmt::format("{} {}", command[0], describe_exit(status)) : output);
  }

  void note_inputs(const Words& paths, Built& built) const {
    for (const std::string& input : paths) {
      std::error_code missing;
      if (input.starts_with(path("")) || !std::filesystem::is_regular_file(input, missing)) continue;
      const auto whole = std::filesystem::absolute(input);
      built.inputs.insert(std::filesystem::canonical(whole.parent_path()) / whole.filename());
    }
  }

 private:
  const CodeFile& file_;
  TemporaryFolder folder_;
};

Words nvcc_command(const CodeFile& file, const Toolchain& tools) {
  if (tools.nvcc.empty())
    throw CompileError("nvcc wasn't found; put it on the PATH, or set CUDA_HOME to a CUDA toolkit");
  for (const std::string& word : file.options + file.libraries) {
    if (word.find_first_of("$`\"'\\;&|<>()") == std::string::npos) continue;
    throw CompileError(fmt::format("nvcc would hand '{}' to a shell; a macro can have any text under 'defines'", word));
  }
  // Without a seed, the names of static kernels have a random part.
  return Words{tools.nvcc, "-w", "--forward-unknown-to-host-compiler", "--frandom-seed=1"} +
         device_options(file, tools);
}

// Reads each "runner_address_N = SYMBOL;" and takes the initialiser out, so that ptxas sees no address taken.
Words take_symbols(std::string& ptx, size_t count) {
  Words symbols;
  for (size_t i = 0; i < count; ++i) {
    const size_t name = ptx.find(fmt::format(" runner_address_{} = ", i));
    if (name == std::string::npos)
      throw CompileError("it isn't a __global__ function, or a __device__ or __constant__ variable");
    const size_t start = ptx.find(" = ", name);
    const size_t length = ptx.find(';', start) - start;
    symbols.push_back(split(ptx.substr(start, length), " =()").back());
    ptx.erase(start, length);
  }
  return symbols;
}

Words link_options(const CodeFile& file, const Toolchain& tools, const Workbench& bench) {
  // `main` and whatever only it needs are dropped, so they may refer to what isn't linked.
  const Words own{"--version-script=" + bench.write("exports", "{ global: runner_*; local: *; };\n"),
                  "--gc-sections",
                  "--no-undefined",
                  "--strip-all",
                  "--build-id=none",
                  "--dependency-file=" + bench.path("linked")};
  Words options;
  for (const std::string& option : own) options = options + Words{"-Xlinker", option};
  Words folders;
  if (!tools.root.empty()) folders = {tools.root + "/lib64", tools.root + "/lib"};
  for (const std::string& library : file.libraries) {
    const bool is_path = library.find('/') != std::string::npos;
    options.push_back(is_path ? library : "-l" + library);
  }
  for (const std::string& folder : folders) options = options + Words{"-L" + folder, "-Xlinker", "-rpath=" + folder};
  return options;
}

Built link_functions(const Recipe& recipe, const Toolchain& tools, bool with_nvcc) {
  const CodeFile& file = recipe.file;
  const Workbench bench(file);
  const std::string source = bench.write(with_nvcc ? "probe.cu" : "probe.cpp", probing_source(recipe));
  Words command{tools.host, "-w", "-std=gnu++17"};
  // C converts from void* without a cast.
  if (file.path.ends_with(".c")) command.emplace_back("-fpermissive");
  if (with_nvcc) command = nvcc_command(file, tools) + Words{"--no-compress"};
  if (!with_nvcc && tools.host_version.empty())
    throw CompileError(fmt::format("{} wasn't found; install it, or set CXX", tools.host));
  if (!with_nvcc) command = command + file.options;
  if (std::ranges::none_of(file.options, [](const std::string& option) { return option.starts_with("-O"); }))
    command.emplace_back("-O2");
  command = command +
            Words{"-shared",
                  "-fPIC",
                  "-ffunction-sections",
                  "-fdata-sections",
                  "-fno-semantic-interposition",
                  "-MD",
                  "-MF",
                  bench.path("read"),
                  source,
                  "-o",
                  bench.path("out")} +
            link_options(file, tools, bench);
  if (!with_nvcc && !tools.root.empty()) {
    command = command + Words{"-idirafter", tools.root + "/include", "-lcudart_static", "-ldl", "-lrt", "-pthread"};
  }
  bench.run(command);

  Built built{with_nvcc ? tools.nvcc_version : tools.host_version, bench.read("out"), "", "", {}, {}};
  Words archives = prerequisites(bench.read("linked"));
  std::erase_if(archives, [&](const std::string& input) {
    return !(input.ends_with(".a") || input.ends_with(".o")) || input.starts_with("/usr/lib") ||
           (!tools.root.empty() && input.starts_with(tools.root));
  });
  bench.note_inputs(prerequisites(bench.read("read")) + archives + file.options, built);
  return built;
}

}  // namespace

Built assemble_ptx(const CodeFile& file, const std::string& ptx, const Toolchain& tools) {
  const Workbench bench(file);
  const std::string log =
      bench.run(nvcc_command(file, tools) +
                Words{"-Xptxas=-v", "-cubin", bench.write("kernels.ptx", ptx), "-o", bench.path("out")});
  return {tools.nvcc_version, bench.read("out"), log, ptx, {}, {}};
}

Built build_with_nvcc(const Recipe& recipe, const Toolchain& tools) {
  const Workbench bench(recipe.file);
  const Words addresses = address_expressions(recipe);
  std::string source = addresses.empty() ? plain_source(recipe.file) : probing_source(recipe);
  for (size_t i = 0; i < addresses.size(); ++i)
    source += fmt::format("__device__ auto runner_address_{} = {};\n", i, addresses[i]);
  bench.run(nvcc_command(recipe.file, tools) +
            Words{"-ptx", "-MD", "-MF", bench.path("read"), bench.write("probe.cu", source), "-o", bench.path("out")});
  std::string ptx = bench.read("out");
  Words symbols = take_symbols(ptx, addresses.size());
  Built built = assemble_ptx(recipe.file, ptx, tools);
  built.symbols = std::move(symbols);
  bench.note_inputs(prerequisites(bench.read("read")), built);
  return built;
}

// Inline source has no file name to tell whether it has device code.
Built build_shared_object(const Recipe& recipe, const Toolchain& tools) {
  const CodeFile& file = recipe.file;
  if (!file.inline_source)
    return link_functions(recipe, tools, file.path.ends_with(".cu") || file.path.ends_with(".cuh"));
  const auto mentions = [&](const char* word) { return file.inline_source->find(word) != std::string::npos; };
  return link_functions(
      recipe, tools,
      std::ranges::any_of(std::array{"__global__", "__device__", "<<<", "thrust", ".cuh", ".cu\""}, mentions));
}

}  // namespace runner
