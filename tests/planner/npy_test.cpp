#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a .npy file of records or with a damaged header is refused") {
  const Workspace folder;
  const auto refusal = [&](const std::string& bytes) {
    folder.write("a.npy", bytes);
    return errors_of("buffers: {b: {bytes: 32, fill: {file: " + folder.path("a.npy").string() +
                     "}}}\nsteps: {set: b}\n");
  };
  const auto four_of = [](const std::string& type) {
    return npy<double>(type + ", 'fortran_order': False, 'shape': (2, 2)", {1, 2, 3, 4});
  };
  for (const char* record : {"[('u1', '<f4'), ('u2', '<f4')]", "[('f8', '<f8')]", "('<f4', (2,))"})
    CHECK_HAS(refusal(four_of(record)), "its type is a record");
  CHECK_HAS(refusal(four_of("'Uf8'")), "isn't a plain integer or float");
  CHECK_HAS(refusal(replaced(four_of("'<f8'"), "(2, 2)", "(4.5,)")), "shape is damaged");
  CHECK_HAS(refusal(replaced(four_of("'<f8'"), "NUMPY\1", "NUMPY\4")), "version 4 of NumPy's format");
}

}  // namespace
}  // namespace runner::test
