// The commonest mistakes, and the commonest places for a file, through the real binary.
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a mistake gives exit code 2 and its position and its cause and nothing runs") {
  const std::string used_after_free = "  - {alloc: x}\n  - {free: x}\n  - {copy: x, to: y}\n";
  const std::string no_launch = clean_with("  - {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}\n", "");
  const std::vector<std::pair<std::string, std::string>> cases{
      {clean_with("block: block", "blok: 64"), "6:33: unknown key 'blok'"},
      {clean_with("block: [", "n: ["), "1:26: 'n' is given twice"},
      {clean_with("1024, 4096", "65,530"), "1:13: '65,530' is ambiguous"},
      {clean_with("1024, 4096", "010"), "1:13: '010' has a leading zero"},
      {clean_with("1024, 4096", "4M"), "1:13: '4M' is ambiguous: write 4MB, 4MiB or 4e6"},
      {clean_with("1024, 4096", ""), "1:12: no points"},
      {clean_with("count: n}", "count: -1}"), "3:25: 'count' must be at least 1, but is -1 (at n=1024, block=64)"},
      {clean_with("y, n,", "y, min(n, 8),"), "6:60: inside [...] or {...}"},
      {clean_with("threads: n", "grid: (n + block - 1) / block"), "6:27: 16.984375 isn't a whole number"},
      {clean_with("f32", "f64"), "6:54: argument 1 ('in') of scale("},
      {clean_and("where: ! (n > 4)\n"), "7:8: YAML takes '!' for a tag"},
      {clean_and("  - {copy: x + 1, to: y, count: n}\n"), "7:12: the copy runs past the end of 'x'"},
      {no_launch + used_after_free, "8:6: 'x' is used after it was freed, on line 7"},
      {clean_and("  - {wait: e}\nevents: [e]\n"), "7:12: the event 'e' is never recorded"},
      {clean_and("  - {graph: {sync: device}}\n"), "7:14: 'sync' can't be in a graph"},
      {clean_and("  - {repeat: 1e12, do: {set: x}}\n"), "7:14: this takes the plan past the limit"},
      {clean_and("baseline: {block: 32}\n"), "7:19: no such value of 'block': 32"},
      {clean_and("name: runs\n"), "7:7: the store can't take the name 'runs'"},
      {"", "1:1: the file is empty"},
  };
  Workspace folder;
  for (const auto& entry : cases) {
    const Finished done = folder.predict(entry.first);
    CHECK(done.code == 2);
    CHECK_HAS(done.err, "test.yaml:" + entry.second);
  }
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
}

TEST_CASE("a file's own paths start from its folder and may have spaces and accents") {
  Workspace folder;
  folder.write("mes données/en têtes/v.h", "#define V 1\n");
  folder.write("mes données/noyau é.cu", "\xEF\xBB\xBF#include \"v.h\"\r\n__global__ void k(float* x) { *x = V; }\r\n");
  folder.write("mes données/à lire.npy", npy<float>("'<f4', 'fortran_order': False, 'shape': (2,)", {1, 2}));
  folder.write("mes données/矩阵.yaml", R"(kernels: {k: {file: noyau é.cu, include: en têtes}}
buffers: {x: {type: f32, count: 2, fill: {file: à lire.npy}}}
steps: {launch: k, grid: 1, block: 1, args: x}
)");
  const Finished done = folder.run({"check", "mes données/矩阵.yaml", "--steps"});
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "launch k<<<1, 1>>>(x)");
  CHECK_HAS(done.err, "warning: the store knows this file as '__'");
}

}  // namespace
}  // namespace runner::test
