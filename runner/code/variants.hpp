// The variants of the user's code that a sweep needs. Planning asks for them, and comes back to a point when what it
// asked for has been compiled, so that all are compiled together.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "runner/code/code.hpp"
#include "runner/support/diagnostics.hpp"

namespace runner {

using Compile = std::function<std::vector<Compiled>(const std::vector<Recipe>&)>;

constexpr size_t most_variants = 10'000;

struct Variant {
  bool ready = false;
  Compiled compiled;  // without its binary and its files
  std::shared_ptr<const std::string> binary;
  std::string hash;  // of the binary, and of the libraries that it loads
};

// The variant that one point has of one declaration.
struct VariantUse {
  size_t declaration = 0;
  const Variant* variant = nullptr;
};

class CompiledVariants {
 public:
  // The result stays valid. Throws LimitError at `by`.
  const Variant& find(const Recipe& recipe, Span by);
  // Takes those asked for first. Returns false if none was missing.
  bool compile_missing(const Compile& compile, size_t most);

  // The first variant of a declaration that compiles is held to the file's arguments: if it doesn't fit, the file is
  // wrong. If a later one doesn't, only its points are.
  bool is_first_working(const VariantUse& use);
  [[nodiscard]] bool has_working(size_t declaration) const { return first_working_.contains(declaration); }

  // The text of every file of the user's that went into a variant, by its path.
  [[nodiscard]] const std::map<std::string, std::string>& sources() const { return sources_; }
  // The hash of each library, object file and cubin.
  [[nodiscard]] const std::map<std::string, std::string>& binaries() const { return binaries_; }

 private:
  std::map<Recipe, Variant> variants_;
  std::vector<Recipe> missing_;
  std::map<size_t, const Variant*> first_working_;
  std::map<std::string, std::string> sources_, binaries_;
};

}  // namespace runner
