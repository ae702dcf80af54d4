// GPUs and hosts other than an H100 in a server, and what `runner doctor` says of them.
#include "runner/support/files.hpp"
#include "runner/support/json.hpp"
#include "runner/support/toolkit.hpp"
#include "tests/compile/checking.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

struct Machine : Workspace {
  explicit Machine(const std::string& kinds) : Workspace("scripted_runner") { set_variable("MACHINE=" + kinds); }
};

constexpr const char* short_kernel = "steps: {launch: spin, grid: 1, block: 32, args: [2us]}\nmeasure: {clock: gpu}\n";

Json doctor_on(const std::string& part, const Finished& done) {
  for (const std::string& line : split(done.out, "\n")) {
    if (Json fields = Json::parse(line); fields["part"] == part) return fields;
  }
  return {};
}

TEST_CASE("a timer's tick is the grid that most readings lie on, and bounds the interval") {
  Machine older("sm_86");
  older.run_text(short_kernel);
  CHECK(older.query("SELECT tick_us, ci_high_us - ci_low_us > 1.02 FROM results JOIN runner_ticks USING (point_id)") ==
        "1.024|1");
  CHECK(older.query("SELECT count(*) FROM findings WHERE code = 'noisy'") == "0");
  older.run_text(replaced(short_kernel, "gpu}", "gpu, samples: 20}"));
  CHECK(older.query("SELECT count(*) FROM findings WHERE code = 'noisy'") == "0");
  Machine hopper("sm_90");
  hopper.run_text(short_kernel);
  CHECK(hopper.query("SELECT tick_us FROM runner_ticks") == "0.032");
}

TEST_CASE("a feature that the GPU lacks skips only the points that need it") {
  const std::string text = R"(buffers: {m: {bytes: 1MiB, memory: managed}, x: {bytes: 1MiB}}
streams: [s]
cases:
  managed: {set: m}
  prefetch: {prefetch: m}
  pool: [{alloc: x, stream: s}, {free: x, stream: s}]
  carveout: {launch: empty, grid: 1, block: 32, carveout: 50%}
  cluster: {launch: empty, grid: 16, block: 32, cluster: 16}
)";
  for (const auto& [kind, skipped] : {std::pair("wsl", "prefetch"),
                                      {"vgpu", "pool"},
                                      {"old_driver", "carveout"},
                                      {"mig", "cluster"},
                                      {"sm_86", "cluster"}}) {
    Machine machine(kind);
    CHECK(machine.run_text(text).code == 0);
    CHECK(machine.query("SELECT group_concat(case_name || ' ' || status) FROM test WHERE status != 'ok'") ==
          std::string(skipped) + " skipped");
  }
}

TEST_CASE("a GPU that can't prefetch and has no peak bandwidth is calibrated, and its model knows") {
  Machine jetson("sm_87");
  const Finished done = jetson.run({"calibrate"});
  REQUIRE_MESSAGE(done.code == 0, done.err);
  jetson.run_text("buffers: {m: {bytes: 64, memory: managed}}\ncases: {a: {set: m}, b: {prefetch: m}}\n",
                  {"--device", "model:model.json"});
  CHECK(jetson.query("SELECT group_concat(status) FROM test") == "ok,skipped");
}

TEST_CASE("an integrated GPU has no peak to hold a kernel's bytes against") {
  for (const auto& [kind, findings] : {std::pair("sm_87", "0"), {"sm_86", "1"}}) {
    Machine machine(kind);
    machine.run_text("steps: {launch: spin, grid: 1, block: 32, args: [100us], bytes: 1GB}\n");
    CHECK(machine.query("SELECT count(*) FROM findings WHERE code = 'no_work'") == findings);
  }
}

TEST_CASE("a MIG instance is chosen and stored by its own UUID, unless it is hidden") {
  Machine machine("mig");
  CHECK(machine.run_text(clean_file, {"--device", "mig-2222"}).code == 0);
  CHECK(machine.query("SELECT gpu_uuid FROM runs") == "MIG-22222222-2222-2222-2222-222222222222");
  CHECK(machine.run({"check", "test.yaml", "--device", "MIG-2222"}).code == 0);
  machine.set_variable("CUDA_VISIBLE_DEVICES=MIG-1111");
  CHECK_HAS(machine.run_text(clean_file, {"--device", "MIG-2222"}).err, "matches none");
}

TEST_CASE("a desktop and other clients of MPS share the GPU, but an idle X server doesn't") {
  for (const auto& [kind, others] : {std::pair("desktop", "2|1"), {"mps", "1|1"}, {"server", "0|0"}}) {
    Machine machine(kind);
    machine.run_text(short_kernel);
    CHECK(machine.query("SELECT other_processes, doubtful FROM telemetry JOIN results USING (point_id)") == others);
  }
}

TEST_CASE("a point that is past a control group's limit is skipped, and cached files don't count") {
  Machine machine("sm_90");
  if (!machine.can_mount()) return;
  machine.write("test.yaml",
                "sweep: {size: [600MB, 800MB]}\nbuffers: {h: {bytes: size, memory: pinned}}\nsteps: {set: h}\n");
  const Finished done = machine.run_mounting(R"(mount -t tmpfs none /sys/fs/cgroup
cd /sys/fs/cgroup
mkdir memory
echo 1000000000 | tee memory.max >memory/memory.limit_in_bytes
echo 900000000 | tee memory.current >memory/memory.usage_in_bytes
printf 'inactive_file 600000000\ntotal_inactive_file 600000000\n' | tee memory.stat >memory/memory.stat
cd - && "$0" test.yaml)");
  CHECK_HAS(done.out, "out of host memory");
  CHECK(machine.query("SELECT group_concat(status) FROM test") == "ok,skipped");
}

TEST_CASE("a run stores the PCIe link and the NUMA node") {
  Machine machine("sm_90");
  CHECK_HAS(machine.run_text(clean_file, {"--format", "json"}).out, R"("pcie_link":"5.0 x16","numa_node":1)");
  CHECK(machine.query("SELECT pcie_link, numa_node FROM runs") == "5.0 x16|1");
}

TEST_CASE("check takes an architecture's limits") {
  Workspace folder;
  const std::string text =
      "sweep: {kib: [64, 99, 163]}\nsteps: {launch: empty, grid: 1, block: 32, shared: kib * 1KiB}\n";
  CHECK_HAS(check_text(folder, text, {"--device", "sm_75"}).out, "past the device's limit of 65536");
  CHECK_HAS(check_text(folder, text, {"--device", "SM_86"}).out, "166912 bytes of shared memory are past");
  CHECK_LACKS(check_text(folder, text, {"--device", "sm_80"}).out, "skipped");
  CHECK_HAS(check_text(folder, text, {"--device", "sm_85"}).err, "there are sm_70, sm_75");
  CHECK_HAS(folder.run({"test.yaml", "--device", "sm_86"}).err, "only 'runner check'");
}

TEST_CASE("check knows what memory a GPU can't give, and what a carveout leaves room for") {
  Workspace folder;
  const auto on = [&](const char* device, const std::string& text) {
    return check_text(folder, text, {"--device", device, "--format", "json"}).out;
  };
  CHECK_HAS(on("sm_86", "buffers: {x: {bytes: 8GiB}}\nsteps: {set: x}\n"), "skipped");
  const std::string both = "buffers: {x: {bytes: 38GiB}, h: {bytes: 38GiB, memory: pinned}}\nsteps: {copy: x, to: h}\n";
  CHECK_HAS(on("sm_87", both), "skipped");
  CHECK_LACKS(on("sm_80", both), "skipped");
  const std::string kernel = R"(kernels:
  k: {source: "__global__ void k(int i) { volatile float a[N + 1]; a[i] = 1; }", defines: {N: n}}
steps: {launch: k, grid: 1, block: 128, shared: 7KiB, carveout: share, args: [0]}
)";
  CHECK_HAS(on("sm_86", "sweep: {n: [140000], share: [1]}\n" + kernel), "limit of 524288 for a thread");
  CHECK_HAS(on("sm_86", "sweep: {n: [1], share: [1]}\n" + kernel), R"("occupancy":1.0)");
  CHECK_HAS(on("sm_86", "sweep: {n: [1], share: [0]}\n" + kernel), R"("occupancy":0.083)");
}

TEST_CASE("a kernel that needs another GPU's instructions is skipped, and the rest of its file runs") {
  Workspace folder;
  const auto beside_plain = [&](const char* device, const std::string& kernel) {
    return check_text(folder, "kernels:\n  k: " + kernel + R"(
cases:
  special: {launch: k, grid: 2, block: 128}
  plain: {launch: empty, grid: 1, block: 32}
)",
                      {"--device", device});
  };
  const std::string wgmma = R"(source: '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }')";
  for (const Finished& done : {beside_plain("sm_86", "{source: '__global__ void __cluster_dims__(2) k() {}'}"),
                               beside_plain("sm_86", "{" + wgmma + "}"), beside_plain("sm_120", "{" + wgmma + "}"),
                               beside_plain("sm_100", "{" + wgmma + ", options: [-arch=sm_90a]}")}) {
    CHECK_MESSAGE(done.code == 0, done.err);
    CHECK_HAS(done.out, "lacks");
  }
  folder.write("k.ptx", ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry k() { ret; }\n");
  CHECK_HAS(beside_plain("sm_100", "{file: k.ptx}").out, "its PTX is for another architecture");
  CHECK_HAS(beside_plain("sm_90", "{" + wgmma + "}").err, "add -arch=sm_90a");
  if (find_toolkit().release >= 13000)
    CHECK_HAS(beside_plain("sm_70", "{source: '__global__ void k() {}'}").err, "Volta needs CUDA 12");
}

TEST_CASE("the model doesn't say that an axis of the user's code is of no account") {
  Workspace folder;
  folder.write("test.yaml", R"(sweep: {block: [32, 256]}
kernels: {k: {source: "__global__ void k() {}"}}
steps: {launch: k, grid: 4096, block: block, flops: 1e11}
)");
  CHECK_HAS(folder.run({"test.yaml", "--device", "model:h100"}).out, "Not known for block: the model");
}

TEST_CASE("the shipped experiments fit an 8 GB card") {
  Workspace folder;
  for (const std::string& file : shipped_experiments()) {
    const Finished done = folder.run({"check", file, "--device", "sm_86", "--no-compile", "--format", "json"});
    CHECK_MESSAGE(done.code == 0, done.err);
    CHECK_LACKS(done.out, "skipped");
  }
}

TEST_CASE("the shipped expectations hold for a model of a small GPU on a slow bus") {
  Machine machine("sm_75");
  Json model = Json::parse(read_file(source_path("runner/device/model/h100.json")).value_or(""));
  model["figures"].update({{"memory_gb_per_s", 280},
                           {"kernel_gb_per_s", 270},
                           {"blocks_per_us", 600},
                           {"pinned_upload_gb_per_s", 12},
                           {"pinned_download_gb_per_s", 12},
                           {"duplex_gb_per_s", 20},
                           {"pageable_upload_gb_per_s", 9},
                           {"pageable_download_gb_per_s", 9}});
  machine.write("small.json", model.dump());
  machine.set_variable("MODEL=small.json");
  for (const std::string name : {"chunked_pipeline", "concurrent_kernels", "grid_shapes", "overlap_sweep"}) {
    // The scripted GPU would take minutes to verify that much.
    const std::string text = read_file(source_path("experiments/" + name + ".yaml")).value_or("");
    const Finished done = machine.run_text(replace_all(text, "\nverify:", "\n#"));
    CHECK_MESSAGE(done.code == 0, done.out);
  }
}

TEST_CASE("doctor names each thing that won't work, with its remedy") {
  Machine machine("wsl");
  for (const char* variable : {"NO_NVML=1", "NO_COUNTERS=1", "RUNNER_PYTHON=/no/python", "CXX=/no/compiler"})
    machine.set_variable(variable);
  const Finished done = machine.run({"doctor", "--format", "json", "--db", "/no/folder/results.db"});
  CHECK(done.code == 1);
  CHECK_HAS(doctor_on("GPU 0", done).dump(), "can't prefetch");
  CHECK_HAS(doctor_on("counters", done).dump(), "NVreg_RestrictProfilingToAdminUsers");
  for (const char* part : {"NVML", "host compiler", "Python", "store"})
    CHECK_MESSAGE(doctor_on(part, done)["remedy"].is_string(), part);
  for (const char* part : {"driver", "toolkit", "CUPTI", "tracing"})
    CHECK_MESSAGE(doctor_on(part, done)["found"].is_string(), part);
}

TEST_CASE("doctor names the driver that a missing feature needs") {
  Machine machine("old_driver");
  CHECK_HAS(doctor_on("GPU 0", machine.run({"doctor", "--format", "json"}))["remedy"].dump(), "release 555");
}

TEST_CASE("doctor is content with a machine that has everything, and works on one without a GPU") {
  Machine machine("sm_90");
  const Finished done = machine.run({"doctor"});
  CHECK_MESSAGE(done.code == 0, done.out);
  CHECK_HAS(done.out, "PCIe 5.0 x16, NUMA node 1");
  machine.set_variable("RUNNER_PYTHON=/bin/true");
  CHECK_HAS(doctor_on("Python", machine.run({"doctor", "--format", "json"})).dump(), "unset RUNNER_PYTHON");
  machine.write("broken", "");
  CHECK_HAS(machine.run({"doctor"}).out, "Problem: nothing can be measured: it fell off the bus");
}

TEST_CASE("doctor tries the store without changing it, and names a CUDA_HOME that it passes over") {
  Machine machine("sm_90");
  machine.write("text.db", "hi\n");
  CHECK_HAS(machine.run({"doctor", "--db", "text.db"}).out, "not a database");
  const std::string old = read_file(source_path("tests/store/fixtures/version_4.db")).value_or("");
  machine.write("old.db", old);
  CHECK(machine.run({"doctor", "--db", "old.db"}).code == 0);
  CHECK(!old.empty());
  CHECK((machine.read("old.db") == old));
  machine.set_variable("CUDA_HOME=/no/toolkit");
  CHECK_HAS(machine.run({"doctor"}).out, "CUDA_HOME is passed over");
  CHECK(!std::filesystem::exists(machine.path("results.db")));
}

// The HPC SDK and Debian both have such a script.
TEST_CASE("a toolkit is found through a script that stands for nvcc, and one before CUDA 12 is passed over") {
  Workspace folder;
  for (const char* name : {"old/bin", "sdk [1]/bin"}) std::filesystem::create_directories(folder.path(name));
  folder.write("old/bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.5, V11.5.119'\n");
  folder.write("sdk [1]/bin/nvcc", "#!/bin/sh\nexec " + shell_word(nvcc_path()) + " \"$@\"\n");
  folder.run_other({"chmod", "+x", "old/bin/nvcc", "sdk [1]/bin/nvcc"});
  folder.set_variable("CUDA_HOME=" + folder.path("old").string());
  folder.set_variable("CUDA_PATH=" + folder.path("sdk [1]").string());
  CHECK_HAS(folder.run({"doctor"}).out, "sdk [1]/bin/nvcc");
  const Finished done =
      check_text(folder, R"x(kernels: {k: {compiler: nvrtc, source: "#include <cuda_fp16.h>\n__global__ void k() {}"}}
functions: {f: {source: "#include <cuda_runtime.h>\ncudaError_t f() { return cudaFree(nullptr); }"}}
steps: [{launch: k, grid: 1, block: 32}, {call: f}]
)x");
  CHECK_MESSAGE(done.code == 0, done.err);
}

}  // namespace
}  // namespace runner::test
