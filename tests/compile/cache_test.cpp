#include <algorithm>

#include "runner/support/json.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

class Project : public Workspace {
 public:
  explicit Project(const std::string& first_line) {
    write("src/k.cu",
          first_line + "\n#include \"factor.h\"\nstatic __global__ void k(float* x) { *x *= FACTOR * N; }\n");
    write("common/factor.h", "#pragma once\n#include \"deep.h\"\n");
    write("common/deep.h", "#define FACTOR 3\n");
    write("exp/e.yaml", R"(sweep: {n: [1, 2], block: [32, 64]}
kernels: {k: {file: ../src/k.cu, include: [../common], defines: {N: n}}}
buffers: {x: {type: f32, count: 1}}
steps: {launch: k, grid: 1, block: block, args: [x]}
)");
  }

  // Whether it compiled, and the first point's hash.
  std::pair<bool, std::string> check() {
    const Finished done = run({"check", "exp/e.yaml", "--format", "json"});
    REQUIRE_MESSAGE(done.code == 0, done.err);
    return {done.err.find("compiling 2 variants") != std::string::npos,
            Json::parse(done.out)["points"][0]["kernels"][0]["code_hash"]};
  }
};

TEST_CASE("the cache follows the contents of every header with either compiler") {
  for (const char* first_line : {"", "#include <vector>"}) {
    Project project(first_line);
    const auto [compiled, hash] = project.check();
    CHECK(compiled);
    CHECK(project.check() == std::pair(false, hash));
    project.write("common/deep.h", "#define FACTOR 3\n");
    CHECK(project.check() == std::pair(false, hash));
    project.write("common/deep.h", "// A comment changes no code.\n#define FACTOR 3\n");
    CHECK(project.check() == std::pair(true, hash));
    project.write("common/deep.h", "#define FACTOR 5\n");
    CHECK(project.check().second != hash);
    // Going back to the header before costs nothing.
    project.write("common/deep.h", "// A comment changes no code.\n#define FACTOR 3\n");
    CHECK(project.check() == std::pair(false, hash));
    // This one is found first from now on.
    project.write("src/factor.h", "#define FACTOR 3\n");
    CHECK(project.check() == std::pair(true, hash));
  }
}

TEST_CASE("a header that appears where the code tests for it means compiling again") {
  for (const std::string first_line : {"", "#include <vector>\n"}) {
    Project project(first_line + "#if __has_include(\"tuning.h\")\n#include \"tuning.h\"\n#endif");
    const std::string hash = project.check().second;
    CHECK(project.check() == std::pair(false, hash));
    project.write("common/tuning.h", "#define k(p) k(p) { *x = 0; } static __global__ void other(p)\n");
    CHECK(project.check().second != hash);
  }
}

TEST_CASE("the same sources in another folder come from the cache") {
  for (const char* first_line : {"", "#include <vector>"}) {
    Project project(first_line);
    const std::string hash = project.check().second;
    Project elsewhere(first_line);
    elsewhere.set_variable("RUNNER_CACHE=" + project.path(".cache").string());
    CHECK(elsewhere.check() == std::pair(false, hash));
    elsewhere.write("common/deep.h", "#define FACTOR 5\n");
    CHECK(elsewhere.check().second != hash);
  }
}

TEST_CASE("a library that is rebuilt changes the hash of its function and ends a resumed run") {
  Workspace folder;
  const auto build_library = [&](const std::string& value) {
    folder.write("lib/part.cpp", "int part() { return " + value + "; }\n");
    REQUIRE(folder.run_other({"g++", "-shared", "-fPIC", "lib/part.cpp", "-o", "lib/libpart.so"}).code == 0);
  };
  const std::string text =
      "functions: {f: {libraries: [lib/libpart.so], source: 'int part(); void f() { part(); }'}}\nsteps: {call: f, "
      "estimate: 1us}\n";
  build_library("1");
  CHECK(folder.predict(text).code == 0);
  build_library("2");
  CHECK_HAS(folder.predict(text, {"--resume"}).err, "libpart.so has changed");
  CHECK(folder.predict(text).code == 0);
  CHECK(folder.query("SELECT count(DISTINCT code_hash) FROM kernels") == "2");
}

TEST_CASE("a damaged entry or another compiler means compiling again") {
  Project project("");
  const std::string hash = project.check().second;
  for (const auto& entry : std::filesystem::directory_iterator(project.path(".cache"))) resize_file(entry.path(), 100);
  CHECK(project.check() == std::pair(true, hash));
  project.write("other", "#!/bin/sh\necho other 1.0\n");
  permissions(project.path("other"), std::filesystem::perms::owner_all);
  project.set_variable("CXX=" + project.path("other").string());
  CHECK(project.check() == std::pair(true, hash));
}

TEST_CASE("runners share a cache and do without one") {
  Project project("");
  const std::vector<Started> runners{project.start({"check", "exp/e.yaml"}), project.start({"check", "exp/e.yaml"}),
                                     project.start({"check", "exp/e.yaml"})};
  for (const Started& runner : runners) CHECK(runner.wait().code == 0);
  CHECK_FALSE(project.check().first);
  // A runner that finishes second keeps the first one's entry as the previous one.
  const auto is_current = [](const auto& entry) { return entry.path().extension() != ".previous"; };
  CHECK(std::ranges::count_if(std::filesystem::directory_iterator(project.path(".cache")), is_current) == 2);

  project.set_variable("RUNNER_CACHE=" + project.path("src/k.cu/below").string());
  const Finished done = project.run({"check", "exp/e.yaml"});
  CHECK(done.code == 0);
  CHECK_HAS(done.err, "warning: compiled code can't be kept in");
}

TEST_CASE("a function with device code has the same hash whenever it is compiled") {
  Workspace folder;
  folder.write("f.cu", "namespace { __global__ void k() {} }\nvoid f() { k<<<1, 1>>>(); }\n");
  for (int i = 0; i < 2; ++i) {
    std::filesystem::remove_all(folder.path(".cache"));
    folder.predict("functions: {f: {file: f.cu}}\nsteps: {call: f, estimate: 1us}\n");
  }
  CHECK(folder.query("SELECT count(*), count(DISTINCT code_hash), (SELECT count(*) FROM runner_texts) FROM kernels") ==
        "2|1|1");
}

}  // namespace
}  // namespace runner::test
