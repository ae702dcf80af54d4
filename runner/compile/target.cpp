#include "runner/compile/target.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace runner {
namespace {

// One image in a fat binary. Without machine code, it is PTX that the driver compiles.
struct Image {
  std::string ptx, machine_code;
};

int64_t number_in(const std::string& architecture) {
  int64_t number = 0;
  std::from_chars(architecture.data(), architecture.data() + architecture.size(), number);
  return number;
}

bool runs_ptx(const std::string& architecture, int64_t compute_capability) {
  if (!is_digit(architecture.back())) return runs_machine_code(architecture, compute_capability);
  return number_in(architecture) <= compute_capability;
}

// Adds the images that one option asks for. `names` is an architecture followed by its codes, as in
// "arch=compute_80,code=[sm_80,compute_80]".
void add_images(const std::string& names, int64_t compute_capability, std::vector<Image>& images) {
  Words words = split(names, " ,=[]");
  std::erase_if(words, [](const std::string& word) { return word == "arch" || word == "code"; });
  for (std::string& word : words) {
    if (contains({"native", "all", "all-major"}, word)) word = fmt::format("sm_{}", compute_capability);
    if (word.find('_') >= word.size() - 1 || number_in(word.substr(word.find('_') + 1)) == 0)
      throw CompileError(fmt::format("'{}' isn't a GPU architecture such as sm_90 or compute_80", word));
  }
  if (words.empty()) return;
  const auto version = [](const std::string& word) { return word.substr(word.find('_') + 1); };
  // -arch=sm_90a is short for that machine code, and the PTX of plain compute_90.
  if (words.size() == 1 && words[0].starts_with("sm_")) {
    const std::string plain = std::to_string(number_in(version(words[0])));
    images.push_back({plain, ""});
  }
  for (size_t i = words.size() == 1 ? 0 : 1; i < words.size(); ++i)
    images.push_back({version(words[0]), words[i].starts_with("compute_") ? "" : version(words[i])});
}

// The value of the option at `at`, if it has one of these names. The value follows after '=' or as the next word.
std::optional<std::string> take_value(const Words& names, const Words& options, size_t& at) {
  const std::string& option = options[at];
  const size_t equals = option.find('=');
  if (!contains(names, option.substr(0, equals))) return std::nullopt;
  if (equals != std::string::npos) return option.substr(equals + 1);
  return ++at < options.size() ? options[at] : "";
}

}  // namespace

bool runs_machine_code(const std::string& architecture, int64_t compute_capability) {
  const int64_t number = number_in(architecture);
  if (architecture.ends_with('a')) return number == compute_capability;
  return number / 10 == compute_capability / 10 && number <= compute_capability;
}

Words Target::options() const {
  Words all = other_options;
  all.insert(all.end(), {"-arch=compute_" + ptx, "-code=sm_" + machine_code});
  return all;
}

Target choose_target(const Words& options, int64_t compute_capability) {
  const std::string own = std::to_string(compute_capability);
  Target target{own, own, {}};
  std::vector<Image> images;
  std::string architecture;
  std::string codes;
  for (size_t at = 0; at < options.size(); ++at) {
    if (const auto pair = take_value({"-gencode", "--generate-code"}, options, at)) {
      add_images(*pair, compute_capability, images);
    } else if (const auto name = take_value({"-arch", "--gpu-architecture"}, options, at)) {
      architecture = *name;
    } else if (const auto list = take_value({"-code", "--gpu-code"}, options, at)) {
      codes += ',' + *list;
    } else {
      target.other_options.push_back(options[at]);
    }
  }
  add_images(architecture + codes, compute_capability, images);
  if (images.empty()) return target;

  // As the driver chooses: machine code before PTX, and the latest architecture first.
  std::erase_if(images, [&](const Image& image) {
    return image.machine_code.empty() ? !runs_ptx(image.ptx, compute_capability)
                                      : !runs_machine_code(image.machine_code, compute_capability);
  });
  if (images.empty()) {
    throw UnfitCode(
        fmt::format("its 'options' name no architecture that this GPU, an sm_{}, can run; leave them out, "
                    "and the GPU's own is used",
                    own));
  }
  const Image best = std::ranges::max(images, {}, [](const Image& image) {
    return std::tuple(number_in(image.machine_code), number_in(image.ptx), image.ptx.size());
  });
  target.ptx = best.ptx;
  target.machine_code = best.machine_code;
  if (target.machine_code.empty()) target.machine_code = is_digit(best.ptx.back()) ? own : best.ptx;
  return target;
}

}  // namespace runner
