// Python functions on the scripted GPU, which really calls them, with NumPy on host memory.
#include <fmt/format.h>

#include "tests/compile/checking.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// The file `ops.py` with this source, and the start of an experiment that has its function `f`.
std::string calling_python(Workspace& folder, const std::string& source, const std::string& arrays = "numpy") {
  folder.write("ops.py", "import os, time\nimport numpy as np\n" + source + "\n");
  return "process: {python: " + source_path(".venv/bin") + "/python}\nfunctions: {f: {file: ops.py, arrays: " + arrays +
         R"(}}
buffers:
  x: {type: f32, shape: [3, 4], memory: pinned, fill: {each: i}}
  y: {type: f32, shape: [3, 4], memory: pageable}
  twice: {type: f32, count: 12, memory: pinned, fill: {each: 2 * i}}
  on_gpu: {type: f32, count: 12}
  pairs: {type: int2, count: 5, memory: pinned}
)";
}

constexpr const char* few_samples = "measure: {samples: 3, trace: false}\n";

TEST_CASE("a function works on the buffers themselves, and its output is verified") {
  Workspace folder("scripted_runner");
  const std::string rest = "steps: {call: f, args: [x, y, 2]}\nverify: {buffer: y, against: {buffer: twice}}\n";
  CHECK(folder.run_text(calling_python(folder, "def f(x, y, k): np.multiply(x, k, out=y)") + rest + few_samples).code ==
        0);
  CHECK(folder.query("SELECT name, compiler LIKE 'Python 3.%, numpy %' FROM kernels") == "f|1");
  CHECK(folder.query("SELECT count(*) FROM runner_texts WHERE text LIKE '%np.multiply%'") == "1");
  CHECK_HAS(folder.run_text(calling_python(folder, "def f(x, y, k): y[:] = x * 3") + rest).out,
            "y[1] is 3, but 'twice' has 2");
  const std::string plain = "def f(x, y, k): np.asarray(y)[:] = np.from_dlpack(x) * k";
  CHECK(folder.run_text(calling_python(folder, plain, "plain") + rest + few_samples).code == 0);
}

TEST_CASE("arguments arrive as Python's own values") {
  Workspace folder("scripted_runner");
  const std::string source = R"(def f(*args, **kwargs):
    open('seen', 'w').write(repr([getattr(a, 'shape', a) for a in args]) + repr(kwargs)))";
  folder.run_text(calling_python(folder, source) + R"(sweep: {mode: [fast]}
steps: {call: f, args: [x + 4, pairs, 3, 2.0, -inf, true, mode, None, [1, 2], {f32: 1}], kwargs: {BLOCK: 64, text: "'a\\b'"}}
)" + few_samples);
  CHECK(folder.read("seen") ==
        R"([(2, 4), (5, 2), 3, 2.0, -inf, True, 'fast', None, (1, 2), 1.0]{'BLOCK': 64, 'text': 'a\\b'})");
}

TEST_CASE("a result is copied only for verification, and serves as a reference") {
  Workspace folder("scripted_runner");
  const std::string source = R"(def f(x, y=None):
    if y is not None: open('sums', 'a').write(f'{y.sum():.0f} ')
    return x.astype('float64') * 2)";
  const std::string start = calling_python(folder, source) + few_samples;
  CHECK(folder
            .run_text(start +
                      "steps: {call: f, args: [x, y], returns: y}\nverify: {buffer: y, against: {buffer: twice}}\n")
            .code == 0);
  CHECK(folder.read("sums") == "0 0 0 0 0 ");
  CHECK(folder
            .run_text(start + R"(steps: {copy: twice, to: y}
before_verify: {call: f, args: [x], returns: on_gpu}
verify: {buffer: y, against: {buffer: on_gpu}}
)")
            .code == 0);
  const auto error_of = [&](const std::string& result, const std::string& into) {
    return folder
        .run_text(calling_python(folder, "def f(x): return " + result) +
                  "steps: {call: f, args: [x], returns: " + into + "}\n")
        .out;
  };
  CHECK_HAS(error_of("x.T", "y"), "the result has the shape [4, 3], but 'y' has [3, 4]");
  CHECK_HAS(error_of("None", "y"), "it returned None");
  CHECK_HAS(error_of("np.ones(10) / 2", "pairs"), "the result has 0.5, which doesn't fit 'pairs'");
  CHECK_HAS(error_of("np.full(10, 2**31)", "pairs"), "doesn't fit 'pairs', of i32");
  CHECK_HAS(error_of("np.full(12, 1e300)", "y"), "the result has 1e+300");
  CHECK_HAS(error_of("(yield)", "y"), "it has 'yield'");
  const std::string swapped = R"(  expected: {type: f32, count: 12, fill: {each: 2 * i}}
steps: {call: f, args: [twice, y], returns: [twice, y]}
verify: {buffer: y, against: {buffer: expected}}
)";
  CHECK(folder.run_text(calling_python(folder, "def f(a, b): return b, a") + swapped + few_samples).code == 0);
  CHECK_HAS(error_of("x", "[y, twice]"), "must return a tuple");
}

TEST_CASE("an exception, a crash, a hang and a lack of resources each cost one point") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(calling_python(folder, R"(class OutOfResources(Exception): pass
def f(n):
    if n == 1: {}['key']
    if n == 2: os.abort()
    if n == 3: time.sleep(20)
    if n == 4: raise OutOfResources('out of resource: shared memory')
    if n == 5: raise SystemExit(0))") + "sweep: {n: [1, 2, 3, 4, 5, 6]}\nsteps: {call: f, args: [n]}\nmeasure: "
                                        "{samples: 1, timeout: 0.4s, trace: false}\n");
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "failed,crashed,timeout,skipped,failed,ok");
  CHECK_HAS(done.out, "in 'f', KeyError: 'key'");
  CHECK_HAS(folder.query("SELECT error FROM results WHERE status = 'failed'"), "ops.py\", line 5, in f");
  CHECK_HAS(folder.run_text(calling_python(folder, "import nonesuch\ndef f(): pass") + "steps: {call: f}\n").out,
            "No module named 'nonesuch'");
}

TEST_CASE("a function that expects a library's arrays is told how to get them") {
  Workspace folder("scripted_runner");
  folder.write("ops.py", "def f(x):\n    return x * 2\n");
  const std::string text = "functions: {f: {file: ops.py}}\nbuffers: {x: {bytes: 8}}\nsteps: {call: f, args: [x]}\n";
  CHECK_HAS(folder.run_text(text).out, "only if the function has 'arrays: torch'");
}

TEST_CASE("a control run accepts the same NaNs, but not the same values in another order") {
  const std::string rest = R"(steps: [{copy: on_gpu, to: y}, {call: f, args: [twice]}]
measure: {samples: 3}
)";
  Workspace same("scripted_runner");
  same.run_text(calling_python(same, "def f(out): out[:] = np.nan") + rest);
  CHECK_HAS(same.run({"explain"}).out, "Measured with that change");

  // Each plan imports the file anew, and so gets its values turned by one more place.
  Workspace turned("scripted_runner");
  turned.run_text(calling_python(turned, R"(with open('imports', 'a') as log: log.write('x')
turns = os.path.getsize('imports')
def f(out): out[:] = np.roll(np.arange(12), turns))") +
                  rest);
  CHECK_HAS(turned.run({"explain"}).out, "That change alters the results, so it wasn't timed: twice[0] is");
}

TEST_CASE("imports and the first call are no part of a point's time or its timeout") {
  Workspace folder("scripted_runner");
  folder.run_text(calling_python(folder, R"(time.sleep(1.2)
ready = False
def f():
    global ready
    if not ready: time.sleep(1.2)
    ready = True)") +
                  "steps: {call: f}\nmeasure: {warmup: 0, samples: 1, timeout: 1s, trace: false}\n");
  CHECK(folder.query("SELECT status, median_us < 1e6 FROM test") == "ok|1");
}

TEST_CASE("no point sees what another left in the file's variables") {
  Workspace folder("scripted_runner");
  folder.write("late.py", "seen = set()");
  const Finished done = folder.run_text(calling_python(folder, R"(import functools
first, seen, deep = None, set(), {"in": (np.zeros(1),)}
@functools.cache
def cached(): return []
def f(n):
    global first
    first = first or n
    import late
    late.seen.add(n)
    assert deep['in'][0][0] in (0, n) and late.seen == {n}
    deep['in'][0][0] = n
    seen.add(n)
    cached().append(n)
    assert first == n and seen == {n} == set(cached()) and os.environ.setdefault('OF_POINT', str(n)) == str(n))") +
                                        "sweep: {n: [1, 2, 3]}\nsteps: {call: f, args: [n]}\n" + few_samples);
  CHECK_MESSAGE(done.code == 0, done.out);
  CHECK(split(folder.read("workers"), "\n").size() <= 2);
}

TEST_CASE(
    "the hash follows the code of the file and of its imports, but not comments, and a run keeps to one version") {
  Workspace folder("scripted_runner");
  const std::string text =
      calling_python(folder, "import helper\ndef f(): assert helper.K != 9") + "steps: {call: f}\n" + few_samples;
  for (const char* helper : {"K = 1", "\xEF\xBB\xBFK = 1  # one\r\n", "K = 2"}) {
    folder.write("helper.py", helper);
    CHECK(folder.run_text(text).code == 0);
  }
  const Words hashes = split(folder.query("SELECT code_hash FROM kernels ORDER BY point_id"), "\n");
  CHECK((hashes.at(0) == hashes.at(1) && hashes.at(1) != hashes.at(2)));
  const std::string rewriting =
      "import helper\ndef f(n):\n    assert helper.K == 2\n    open('helper.py', 'w').write('K = 9')\n    os.abort()";
  folder.run_text(calling_python(folder, rewriting) + "sweep: {n: [1, 2]}\nsteps: {call: f, args: [n]}\n");
  CHECK(folder.query("SELECT group_concat(status) FROM results WHERE run_id = 4") == "crashed,crashed");
}

TEST_CASE("a file that can be imported only once gets a new interpreter for each point") {
  Workspace folder("scripted_runner");
  const std::string source = "assert not hasattr(os, 'registered')\nos.registered = True\ndef f(n): pass";
  const Finished done = folder.run_text(calling_python(folder, source) +
                                        "sweep: {n: [1, 2, 3]}\nsteps: {call: f, args: [n]}\n" + few_samples);
  CHECK_MESSAGE(done.code == 0, done.out);
}

TEST_CASE("so does one whose Triton kernel refuses the globals of a new import") {
  Workspace folder("scripted_runner");
  const std::string source = R"(class Shape: pass
def f(n):
    if vars(os).setdefault('compiled_with', Shape) is not Shape:
        raise RuntimeError('Global variable Shape has changed since we compiled this kernel'))";
  const Finished done = folder.run_text(calling_python(folder, source) +
                                        "sweep: {n: [1, 2, 3]}\nsteps: {call: f, args: [n]}\n" + few_samples);
  CHECK_MESSAGE(done.code == 0, done.out);
}

TEST_CASE("graphs that may overlap are captured in streams of their own, so that they share no temporary arrays") {
  const Workspace folder;
  folder.write("ops.py", "def f(): pass");
  const Plan plan = plan_of("functions: {f: {file: " + folder.path("ops.py").string() + R"(}}
streams: [a, b]
steps: [{graph: {call: f}, stream: a}, {graph: {call: f}, stream: b}]
)");
  CHECK(plan.graphs.at(0).capture_stream != plan.graphs.at(1).capture_stream);
}

TEST_CASE("files that are imported from other folders, or by name, are stored too") {
  Workspace folder("scripted_runner");
  for (const char* name : {"lib", "on_path", "kernels", "hidden"}) std::filesystem::create_directory(folder.path(name));
  for (const char* name : {"lib/far.py", "on_path/mine.py", "kernels/v1.py", "hidden/unseen.py"})
    folder.write(name, "K = 1");
  folder.set_variable("PYTHONPATH=" + folder.path("on_path").string());
  const Finished done = folder.run_text(calling_python(folder, R"(import sys, importlib, mine
sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))
import far
sys.path += ['hidden']
import unseen
def f(n): importlib.import_module(f'kernels.v{n}'))") +
                                        "steps: {call: f, args: [1]}\n" + few_samples);
  CHECK(folder.query("SELECT count(*) FROM sources WHERE text = 'K = 1'") == "3");
  CHECK_HAS(done.err, "unseen.py is imported");
  CHECK_LACKS(done.err, "far.py");
}

TEST_CASE("check finds a wrong call without running the file") {
  Workspace folder;
  const std::string start = calling_python(folder, "open('ran', 'w')\ndef f(x, k=1, *, block): pass");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"args: [x, 1, 2], kwargs: {block: 1}", "f(x, k=1, *, block) takes at most 2 arguments, not 3"},
      {"args: [x]", "is missing the argument 'block'"},
      {"args: [x], kwargs: {blok: 1}", "has no keyword 'blok'; did you mean 'block'?"},
      {"args: [x, 1], kwargs: {block: 1, k: 2}", "gets 'k' under both"},
      {"args: [on_gpu], kwargs: {block: 1}", "'on_gpu' is in device memory, which the CPU can't reach"},
      {"args: [x + 1], kwargs: {block: 1}", "must be a multiple of 4"},
      {"args: [[x, y]], kwargs: {block: 1}", "a list holds only numbers and words"}};
  for (const auto& [step, message] : mistakes)
    CHECK_HAS(check_text(folder, fmt::format("{}steps: {{call: f, {}}}\n", start, step)).err, message);
  const std::string steps = "steps: {call: f, args: [x], kwargs: {block: 1}}\n";
  CHECK(check_text(folder, start + steps).code == 0);
  CHECK_LACKS(check_text(folder, start + steps).err, "never compiled");
  CHECK_FALSE(std::filesystem::exists(folder.path("ran")));
  CHECK_HAS(check_text(folder, calling_python(folder, "def g(): pass") + steps).err, "no function named 'f'");
  CHECK_HAS(check_text(folder, calling_python(folder, "def f(:") + steps).err, "SyntaxError");
  CHECK_HAS(check_text(folder, calling_python(folder, "@triton.jit\ndef f(x): pass") + steps).err,
            "is a Triton kernel");
  CHECK(check_text(folder, calling_python(folder, "f = np.sum") + steps).code == 0);
  CHECK_HAS(check_text(folder, "process: {python: ./none}\nfunctions: {f: {file: ops.py}}\nsteps: {call: f}\n").err,
            "can't be started");
  CHECK_HAS(check_text(folder, "steps: {call: add_cpu, kwargs: {n: 1}}\n").err, "add_cpu");
}

// The stand-in has the two names of Triton's compiler that the runner watches.
TEST_CASE("once one kernel had to be compiled, the others are compiled in other processes") {
  Workspace folder("scripted_runner");
  std::filesystem::create_directories(folder.path("site-packages/triton/compiler"));
  folder.set_variable("PYTHONPATH=" + folder.path("site-packages").string());
  folder.write("site-packages/triton/compiler/compiler.py", R"(import os
class ASTSource(str):
    def hash(self): return str(self)
    def make_ir(self): open(self + '.cached', 'w').write(str(os.getpid()))
class CompiledKernel:
    def __init__(self): pass
def compile(name):
    if not os.path.exists(name + '.cached'): ASTSource(name).make_ir()
    return CompiledKernel()
)");
  const Finished done = folder.run_text(calling_python(folder, R"(from triton.compiler.compiler import compile
def f(n): compile(f'a{n}'), compile(f'b{n}'))") +
                                        "sweep: {n: [1, 2, 3, 4]}\nsteps: {call: f, args: [n]}\n" + few_samples);
  CHECK_MESSAGE(done.code == 0, done.out);
  CHECK(split(folder.run_other({"sh", "-c", "grep -h '' *.cached | sort -u"}).out, "\n").size() == 7);
}

}  // namespace
}  // namespace runner::test
