#include "runner/compile/lines.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "runner/code/instructions.hpp"
#include "runner/code/names.hpp"
#include "runner/compile/debug_lines.hpp"

namespace runner {
namespace {

namespace fs = std::filesystem;

struct UsersFile {
  std::string path;
  int64_t first_line = 1;
  Words lines;
};

Words trimmed_lines(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.emplace_back(trimmed(line));
  return lines;
}

// NVRTC knows a header only by the name that includes it, so a relative name is matched with the end of a path.
bool is_same_file(const std::string& seen, const std::string& path) {
  const std::string name = fs::path(seen).lexically_normal();
  std::error_code missing;
  return fs::equivalent(seen, path, missing) || seen == path ||
         (!name.starts_with('/') && path.ends_with('/' + replace_all(name, "../", "")));
}

std::optional<UsersFile> users_file(const std::string& seen, const CodeFile& file,
                                    const std::map<std::string, std::string>& sources) {
  if (file.inline_source && is_same_file(seen, printable(file.path)))
    return UsersFile{file.path, file.first_line, trimmed_lines(*file.inline_source)};
  for (const auto& [path, text] : sources) {
    if (is_same_file(seen, path)) return UsersFile{path, 1, trimmed_lines(text)};
  }
  return std::nullopt;
}

// How many instructions of each kind a line has.
using Tally = std::map<Instruction::Kind, int>;

template <class Score>
SourceLine line_with_most(const std::map<size_t, Tally>& tallies, const LineTable& table, const Score& score) {
  SourceLine best;
  int most = 0;
  for (auto [line, tally] : tallies) {
    if (const int points = score(tally); points > most) {
      most = points;
      best = table.lines[line];
    }
  }
  return best;
}

template <class FindFile>
LineTable table_of(const Elf& cubin, const Words& functions, const FindFile& find_file) {
  const DebugLines debug = read_debug_lines(cubin);
  std::vector<std::optional<UsersFile>> files;
  files.reserve(debug.files.size());
  for (const std::string& seen : debug.files) files.push_back(find_file(seen));

  LineTable table;
  std::map<std::pair<size_t, int64_t>, size_t> known;
  std::vector<std::optional<size_t>> line_of_row(debug.rows.size());
  const std::set<std::string> wanted(functions.begin(), functions.end());
  for (size_t i = 0; i < debug.rows.size(); ++i) {
    const DebugRow& row = debug.rows[i];
    if (!wanted.contains(row.function)) continue;
    const std::optional<UsersFile>& own = files[row.file];
    if (own && row.line >= own->first_line && row.line - own->first_line < std::ssize(own->lines)) {
      const auto [entry, added] = known.try_emplace({row.file, row.line}, table.lines.size());
      if (added)
        table.lines.push_back({own->path, row.line, own->lines[static_cast<size_t>(row.line - own->first_line)]});
      line_of_row[i] = entry->second;
    } else if (row.caller) {
      line_of_row[i] = line_of_row[*row.caller];
    }
    table.functions[row.function][row.offset] = line_of_row[i];
  }
  // A subroutine without rows would otherwise seem to go on with the line before it.
  for (auto& [function, starts] : table.functions) {
    for (const Instruction& instruction : instructions_of(cubin, function)) {
      if (instruction.kind == Instruction::Kind::call) starts.try_emplace(instruction.callee);
    }
  }
  return table;
}

}  // namespace

LineTable line_table(const Elf& cubin, const Words& functions, const CodeFile& file,
                     const std::map<std::string, std::string>& sources) {
  return table_of(cubin, functions, [&](const std::string& seen) { return users_file(seen, file, sources); });
}

// Triton's cache ignores a file's folder, so a cubin from there may name a copy of the file that defines its kernel.
PythonKernel python_kernel(const std::string& symbol, std::string_view cubin, const Words& functions,
                           const std::map<std::string, std::string>& sources) {
  const std::string name = plain_name(kernel_name(symbol));
  const auto has_after = [&](const std::string& text, const char* keyword) {
    const Words words = split(text, " \t\r\n([");
    return !std::ranges::search(words, Words{keyword, name}).empty();
  };
  PythonKernel kernel;
  for (const auto& [path, text] : sources) {
    if (has_after(text, "void")) kernel.origin = PythonKernel::Origin::cuda_text;
  }
  if (cubin.empty()) return kernel;
  kernel.lines = table_of(Elf(cubin), functions, [&](const std::string& seen) {
    std::optional<UsersFile> found = users_file(seen, {}, sources);
    for (const auto& [path, text] : sources) {
      if (fs::path(seen).filename() != fs::path(path).filename() || !has_after(text, "def")) continue;
      kernel.origin = PythonKernel::Origin::triton;
      if (!found) found = UsersFile{path, 1, trimmed_lines(text)};
    }
    return found;
  });
  return kernel;
}

bool is_debug_build(const Elf& cubin) { return cubin.section(".nv_debug_info_reg_sass").size > 0; }

void mark_suspect_lines(const Elf& cubin, const LineTable& table, Routine& kernel) {
  using Kind = Instruction::Kind;
  const std::vector<Instruction> code = instructions_of(cubin, kernel.symbol);
  std::map<size_t, Tally> tallies;
  LineFinder lines(table, kernel.symbol);
  for (size_t i = 0; i < code.size(); ++i) {
    if (const auto line = lines.next(i * Instruction::bytes, code[i])) ++tallies[*line][code[i].kind];
  }
  // For huge arguments, sinf() and its kin have a path with a local array, two conversions and one double product.
  for (auto& [line, tally] : tallies) {
    if (tally[Kind::local_load] > 0 && tally[Kind::f64] > 0 && tally[Kind::wide_conversion] == 2 * tally[Kind::f64])
      tally = {{Kind::local_load, 1}, {Kind::f64, 1}};
  }
  CodeFacts& facts = kernel.facts;
  if (std::ranges::count(code, Kind::local_load, &Instruction::kind) == 0) facts.local_memory.reset();
  if (facts.local_memory) {
    facts.local_memory =
        line_with_most(tallies, table, [](Tally& tally) { return tally[Kind::local_load] + tally[Kind::local_store]; });
  }
  if (facts.widens_to_f64) {
    facts.widens_to_f64 = line_with_most(tallies, table, [](Tally& tally) {
      return tally[Kind::f64] > 0 ? tally[Kind::f64] + tally[Kind::wide_conversion] : 0;
    });
  }
  if (!is_debug_build(cubin)) return;
  const auto first = table.find(kernel.symbol, 0);
  facts.debug_build = first ? table.lines[*first] : SourceLine();
}

}  // namespace runner
