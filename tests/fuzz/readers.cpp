#include <algorithm>
#include <array>

#include "runner/code/names.hpp"
#include "runner/compile/cubin.hpp"
#include "runner/compile/lines.hpp"
#include "runner/compile/messages.hpp"
#include "runner/compile/prebuilt.hpp"
#include "runner/compile/probe.hpp"
#include "runner/compile/ptx.hpp"
#include "runner/compile/scan.hpp"
#include "runner/compile/target.hpp"
#include "runner/diagnose/diagnose_program.hpp"
#include "runner/expression/elements.hpp"
#include "runner/program/output_reader.hpp"
#include "runner/program/read_trace.hpp"
#include "runner/run/program_rows.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace runner::fuzz {
namespace {

constexpr const char* plan_for_models = R"(
buffers: {host: {type: f32, count: 1e6, memory: pinned}, x: {type: f32, count: 1e6}}
streams: [a, b]
steps:
  - {copy: host, to: x, stream: a}
  - {launch: iterate, threads: 1e6, block: 256, args: [x, x, 1e6, 100], stream: b}
  - {launch: spin, grid: 4, block: 32, shared: 1KB, args: [1us], cooperative: true, stream: a}
  - graph: [{launch: trig, grid: 200, block: 64, args: [x, 10]}, {copy: x, to: host}]
)";

bool read_as_npy(const std::string& path) {
  ArrayFile file;
  try {
    file = open_npy(path);
  } catch (const std::runtime_error&) {
    return false;
  }
  std::vector<Exact> numbers(static_cast<size_t>(file.count));
  load_elements(file.type, read_elements(file, 0, file.count).data(), numbers);
  numbers.resize(std::min<size_t>(numbers.size(), 8));
  for (const Exact number : numbers) {
    ensure(mismatch(file.type, number).empty(), "an element fits its own type");
    for (const std::string& name : element_type_names()) {
      const ElementType type = find_element_type(name).value_or(file.type);
      std::array<char, 8> element{};
      if (mismatch(type, number).empty()) store_element(type, number, element.data());
    }
  }
  return true;
}

bool read_as_cubin(const std::string& bytes) {
  try {
    const Elf cubin(bytes);
    for (const std::string& symbol : kernels_in(cubin)) {
      Routine kernel = read_kernel(cubin, symbol, bytes);
      infer_types(kernel, "");
      ensure(kernel.facts.registers >= 0 && kernel.facts.shared_bytes >= 0, "a kernel's needs aren't negative");
      no_such("kernel", "other", "fuzz.cubin", {source_name(symbol), kernel.signature.text()});
    }
    writable_variables_in(cubin);
    const LineTable table = line_table(cubin, kernels_in(cubin), {}, {{"/k.cu", std::string(40, '\n')}});
    ensure(std::ranges::all_of(table.lines, [](const SourceLine& line) { return line.line > 0 && line.line <= 40; }),
           "a line is one of the file's");
    for (const std::string& symbol : kernels_in(cubin)) {
      Routine kernel{symbol, {}, {}};
      mark_suspect_lines(cubin, table, kernel);
    }
    ensure(cubin.soname().size() <= bytes.size(), "a name comes from the file");
    return !table.lines.empty() || !described_types(cubin, 0).empty();
  } catch (const CompileError&) {
    return false;
  }
}

bool read_as_ptx(const std::string& bytes) {
  Routine kernel{"twice", {"twice", std::vector<FormalParameter>(ptx_parameters(bytes, "twice").size())}, {}};
  read_ptx(bytes, {"calls"}, kernel);
  infer_types(kernel, bytes);
  return !kernel.signature.parameters.empty();
}

bool read_as_declaration(const std::string& bytes) {
  const std::string type = result_of(bytes);
  const std::string rest = without_result(bytes);
  ensure(bytes.ends_with(rest) && trimmed(bytes.substr(0, bytes.size() - rest.size())) == type,
         "a declaration is its result type and the rest");
  ensure(result_of(rest).empty(), "the whole result type is taken off");
  ensure(rest.empty() == bytes.empty(), "a name is left");
  return !type.empty() && !plain_name(rest).empty() && rest.ends_with(')');
}

// As what a compiler printed, and as its options.
bool read_as_compiler_text(const std::string& bytes) {
  ensure(split(first_lines(bytes), "\n").size() <= 20, "an error shows twenty lines at most");
  for (const std::string& warning : warnings_in(bytes))
    ensure(bytes.find(warning) != std::string::npos, "a warning is quoted as it was printed");
  const auto redefined = redefinition_in(bytes, {"TILE"});
  ensure(!redefined || redefined->macro == "TILE", "only the experiment's macros can be lost");
  const bool is_unfit = !unfitness_in(bytes).empty();
  try {
    ensure(runs_machine_code(choose_target(split(bytes, " \n"), 90).machine_code, 90), "the GPU runs its target");
  } catch (const CompileError&) {
    return false;
  }
  return redefined || is_unfit;
}

bool read_as_model(const std::string& path) {
  static const auto sweep = plan_corners(plan_for_models, load_model("h100").device);
  if (!sweep) throw std::logic_error("the plan for models is refused");
  try {
    const Model model = load_model(path);
    predict(sweep->plan(0), model);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

// As the trace of a program, which is the only file in its folder, and as its output.
bool read_as_trace(const std::filesystem::path& folder, const std::string& bytes) {
  static const DeviceInfo device = load_model("h100").device;
  OutputReader output({R"(took (\S+) ms)"});
  output.add(0, bytes);
  output.finish();
  ensure(output.tail().size() <= 6000, "the end of the output is short");
  const ProgramTrace trace = read_trace(folder, 1, 1e6);
  for (const char* range : {"", "step"}) {
    ProgramEvidence evidence(trace, device, range);
    evidence.bus_rates = {{2, 50}, {2, 50}};
    for (const Finding& finding : diagnose_program(evidence, [](const auto&, const auto&) { return CallSite(); }))
      ensure(finding.cost_us <= evidence.steady.length_us(), "a cost is a part of the steady time");
    ProgramRecord record;
    add_time_split(evidence, range, record);
  }
  return !trace.work.empty();
}

}  // namespace

bool read_other_files(const std::string& bytes) {
  static const TemporaryFolder folder;
  const std::string path = folder.path() / "input";
  std::filesystem::remove(path);
  write_file(path, bytes);
  const bool has_kernels = !scan_source(bytes).kernels.empty();
  return std::ranges::max({has_kernels, read_as_npy(path), read_as_cubin(bytes), read_as_ptx(bytes),
                           read_as_declaration(bytes), read_as_compiler_text(bytes), read_as_model(path),
                           read_as_trace(folder.path(), bytes)});
}

}  // namespace runner::fuzz
