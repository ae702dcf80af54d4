// `runner doctor`: tries each thing that the runner needs of a machine.
#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <sys/vfs.h>

#include "runner/cli/commands.hpp"
#include "runner/compile/tools.hpp"
#include "runner/counters/cupti.hpp"
#include "runner/render/json_output.hpp"
#include "runner/store/store.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/files.hpp"
#include "runner/support/units.hpp"
#include "runner/worker/worker.hpp"

namespace runner {
namespace {

// What was found of one part. The last two are empty if all is well, and `remedy` also if nothing would help.
struct Checked {
  std::string part, found;
  std::string problem = {}, remedy = {};  // NOLINT(readability-redundant-member-init): so that they can be left out
};

// The first line of a command's output that names an error, or else its last. Empty if the command succeeds.
std::string failure_of(const Words& command, const Environment& environment = {}) try {
  Process process(command, {1, ChildSetup::Errors::to_socket, environment});
  const Words lines = split(process.read_all(), "\n");
  const int status = process.wait();
  if (status == 0) return "";
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  if (error != lines.end()) return *error;
  return lines.empty() ? "it " + describe_exit(status) : lines.back();
} catch (const std::system_error& error) {
  return error.what();
}

std::string install_extra() {
  return fmt::format("pip install 'cuda-experiment-runner[cuda{}]'", driver_cuda_release() / 1000 == 12 ? 12 : 13);
}

// NVIDIA's wheels of CUDA 12 have no nvcc, and CUDA 13 can't compile for Volta.
std::string install_nvcc(const Toolchain& tools) {
  int release = driver_cuda_release();
  if (tools.compute_capability > 0 && tools.compute_capability < 75) release = std::min(release, 12090);
  if (release / 1000 != 12) return install_extra();
  return "conda install -c conda-forge cuda-nvcc cuda-nvrtc cuda-cupti cuda-version=" + release_text(release);
}

std::vector<DeviceInfo> check_gpus(const Gpus& gpus, std::vector<Checked>& parts) {
  const int release = driver_cuda_release();
  const std::string supports = release > 0 ? "for CUDA " + release_text(release) : "";
  std::vector<DeviceInfo> all;
  try {
    all = gpus.list();
  } catch (const DeviceUnavailable& error) {
    parts.push_back({"driver", supports, fmt::format("nothing can be measured: {}", error.what()),
                     "install NVIDIA's driver, release 525 or later, or 580 for CUDA 13; start a container with --gpus "
                     "all, and a Slurm job with --gpus=1"});
    return {};
  }
  parts.push_back({"driver", std::string(trimmed(all.at(0).driver + " " + supports))});
  for (size_t index = 0; index < all.size(); ++index) {
    const DeviceInfo& gpu = all[index];
    std::string found = fmt::format("{}, sm_{}, {} SMs, {}", gpu.name, gpu.compute_capability, gpu.sms,
                                    format_bytes(static_cast<double>(gpu.memory_bytes)));
    if (!gpu.pcie_link.empty()) found += ", PCIe " + gpu.pcie_link;
    if (gpu.numa_node) found += fmt::format(", NUMA node {}", *gpu.numa_node);
    const Words missing = missing_features(gpu);
    parts.push_back(
        {fmt::format("GPU {}", index), found,
         missing.empty() ? "" : "points that need these are skipped: " + joined(missing, "; "),
         gpu.has_launch_carveout
             ? ""
             : "for 'carveout', install a driver of release 555 or later, and pip install cuda-experiment-runner"});
  }
  return all;
}

Checked check_toolkit(const Toolchain& tools) {
  const Toolkit& cuda = tools.cuda;
  if (cuda.nvcc.empty() && tools.nvrtc.empty())
    return {"toolkit", "", "your own CUDA code can't be compiled: there is no toolkit of 12.0 or later",
            install_nvcc(tools)};
  if (cuda.nvcc.empty())
    return {"toolkit", tools.nvrtc, "there is only NVRTC, which can't compile a file that has host code",
            install_nvcc(tools)};
  Checked toolkit{"toolkit", cuda.nvcc_name() + " at " + cuda.nvcc};
  if (const int driver = driver_cuda_release(); driver > 0 && cuda.release / 1000 > driver / 1000) {
    return {toolkit.part, toolkit.found, "the driver is too old to run what this compiles",
            install_nvcc(tools) + ", or set CUDA_HOME to a toolkit of that release"};
  }
  const std::filesystem::path home = environment_variable("CUDA_HOME");
  if (std::error_code missing; !home.empty() && !std::filesystem::equivalent(home / "bin/nvcc", cuda.nvcc, missing)) {
    return {toolkit.part, toolkit.found, "CUDA_HOME is passed over, since it has no bin/nvcc of CUDA 12.0 or later",
            "set CUDA_HOME to a toolkit's top folder, or unset it"};
  }
  if (!cuda.has_host_compiler) return toolkit;
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cu", "__global__ void k() {}\n");
  Words command{cuda.nvcc, "-cubin", folder.path() / "k.cu", "-o", folder.path() / "k.cubin"};
  if (tools.compute_capability > 0) command.push_back(fmt::format("-arch=sm_{}", tools.compute_capability));
  if (const std::string failure = failure_of(command); !failure.empty()) {
    toolkit.problem = "it can't compile an empty kernel: " + failure;
    toolkit.remedy =
        "set CUDA_HOME to a toolkit that knows this GPU, or NVCC_PREPEND_FLAGS=-ccbin=g++-12 to choose a "
        "host compiler that it supports";
  }
  return toolkit;
}

Checked check_host_compiler(const Toolchain& tools) {
  if (!tools.host_version.empty() && (tools.cuda.nvcc.empty() || tools.cuda.has_host_compiler))
    return {"host compiler", tools.host_version};
  return {"host compiler", tools.host_version, "host functions can't be compiled, and kernels only by NVRTC",
          "apt install g++, or without root: conda install -c conda-forge gxx=12"};
}

Checked check_cupti_library() {
  try {
    return {"CUPTI", cupti_path()};
  } catch (const std::runtime_error&) {
    return {"CUPTI", "", "there are no traces and no counters", install_extra()};
  }
}

// Measures, traces and counts one small kernel.
void try_gpu(const std::string& device, std::vector<Checked>& parts) try {
  Worker worker(device);
  const auto sweeps =
      prepare_sweeps({{"doctor", "steps: {launch: spin, grid: 1, block: 32, args: [10us]}\nmeasure: {samples: 1}\n"}},
                     {}, worker.device());
  if (!sweeps) return;
  const Plan plan = sweeps->front().plan(0);
  const auto ask = [&](Request::Task task) { return worker.ask({task, plan}).measurement; };
  const Measurement measured = ask(Request::Task::measure);
  if (measured.status != Status::ok) throw DeviceUnavailable(measured.error);
  parts.push_back({"NVML", "works"});
  if (!measured.telemetry) {
    parts.back() = {
        "NVML", "", "a throttled or shared GPU isn't noticed",
        "install the driver's libnvidia-ml.so.1; in a container, set NVIDIA_DRIVER_CAPABILITIES=compute,utility"};
  }
  parts.push_back({"tracing", "works"});
  if (const Measurement traced = ask(Request::Task::trace); traced.status != Status::ok)
    parts.back() = {"tracing", "", "there are no timelines: " + traced.error,
                    "stop any other profiler, or " + install_extra()};
  parts.push_back({"counters", "work"});
  if (const Measurement counts = ask(Request::Task::count); counts.status != Status::ok)
    parts.back() = {"counters", "", "no finding can look inside a kernel: " + counts.error,
                    std::string(what_counters_need)};
} catch (const DeviceUnavailable& error) {
  parts.push_back({"launching", "", fmt::format("nothing can be measured: {}", error.what()),
                   "see whether nvidia-smi shows the GPU as free"});
}

Checked check_reports() {
  const auto [command, environment] = script_command({"report", "--help"});
  std::string found = std::string(trimmed(output_of({command[0], "--version"}).value_or("")));
  std::string failure = failure_of(command, environment);
  if (failure.empty() && !found.starts_with("Python")) failure = command[0] + " isn't Python";
  if (!found.empty()) found += " at " + command[0] + ", for the reports";
  if (failure.empty()) return {"Python", found};
  return {"Python", found, "report, compare, ab, regressions and nightly don't run: " + failure,
          environment_variable("RUNNER_PYTHON").empty()
              ? "pip install cuda-experiment-runner"
              : "unset RUNNER_PYTHON, or name a Python 3.10 or later that has cuda-experiment-runner"};
}

// SQLite's log needs memory that all users of the file share, so they must be on one host.
Checked check_store(const std::string& store) {
  static const std::map<uint32_t, const char*> remote{
      {0x6969, "NFS"},      {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"},
      {0x00C36400, "Ceph"}, {0xFF534D42, "SMB"},    {0xFE534D42, "SMB"},  {0x01021997, "9P"}};
  const std::filesystem::path path = std::filesystem::absolute(store);
  const std::string elsewhere = "set RUNNER_DB to a file on a local disk";
  try {
    const Store inspected(store, Store::Access::inspect);
  } catch (const StoreError& error) {
    return {"store", path, error.what(), elsewhere};
  }
  struct statfs system{};
  statfs(path.parent_path().c_str(), &system);
  const auto kind = remote.find(static_cast<uint32_t>(system.f_type));
  const std::string found =
      fmt::format("{}, on {} with {} free", path.string(), kind != remote.end() ? kind->second : "a local disk",
                  format_bytes(static_cast<double>(system.f_bavail) * static_cast<double>(system.f_bsize)));
  if (kind == remote.end()) return {"store", found};
  return {"store", found, "only one host at a time can use it", elsewhere + ", or give each host its own store"};
}

void print_parts(const std::vector<Checked>& parts, Format format) {
  if (format == Format::json || format == Format::csv) {
    std::vector<Json> objects;
    objects.reserve(parts.size());
    for (const auto& [part, found, problem, remedy] : parts) {
      objects.push_back({{"part", part},
                         {"found", text_or_null(found)},
                         {"problem", text_or_null(problem)},
                         {"remedy", text_or_null(remedy)}});
    }
    return print_objects(objects, format);
  }
  for (const auto& [part, found, problem, remedy] : parts) {
    print_prose(fmt::format("{}: {}", part, found.empty() ? "missing" : found), format);
    if (!problem.empty()) print_prose("  Problem: " + problem, format);
    if (!remedy.empty()) print_prose("  Remedy: " + remedy, format);
  }
}

}  // namespace

int doctor_command(const Options& options, const Gpus& gpus) {
  if (model_named_by(options.device)) throw UsageError("doctor tries a real GPU, not a model");
  const std::string device = options.device.empty() ? "0" : options.device;
  reveal_mig_instance(device);
  std::vector<Checked> parts;
  const std::vector<DeviceInfo> all = check_gpus(gpus, parts);
  const Toolchain tools = find_toolchain(all.empty() ? 0 : all[find_gpu(all, device)].compute_capability);
  parts.insert(parts.end(), {check_toolkit(tools), check_host_compiler(tools), check_cupti_library()});
  if (!all.empty()) try_gpu(device, parts);
  for (const char* part : {"NVML", "tracing", "counters"}) {
    if (std::ranges::count(parts, part, &Checked::part) == 0) parts.push_back({part, "not tried, for want of a GPU"});
  }
  parts.insert(parts.end(), {check_reports(), check_store(options.store)});
  print_parts(parts, options.format);
  return std::ranges::all_of(parts, &std::string::empty, &Checked::problem) ? success : something_failed;
}

}  // namespace runner
