#include "runner/cli/options.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "runner/support/failure.hpp"

namespace runner {
namespace {

using Command = Options::Command;

constexpr const char* examples = R"(Examples:
  runner experiments/overlap_sweep.yaml
  runner experiments/overlap_sweep.yaml --set size=64MB --only "memory == 'pinned'"
  runner experiments/overlap_sweep.yaml --device model:h100
  runner show --format csv
  runner explain --only "case == 'stream_sync'" --trace timeline.json

Exit codes: 0 all went well, 1 a point, a verification or an expectation failed, 2 bad file or usage,
3 no usable GPU or store, 129, 130 and 143 interrupted.)";

std::string check_run_number(const std::string& text) {
  if (std::ranges::all_of(text, is_digit)) return "";
  return fmt::format("a run is named by its number, not '{}', and 'runner runs' lists them", text);
}

class CommandLine {
 public:
  explicit CommandLine(Options& options) : options_(options) {
    app_.set_version_flag("--version", "runner " RUNNER_VERSION);
    app_.footer(examples);
    app_.require_subcommand(0, 1);
    add_sweep_options(app_);
    add_store(app_);
    add_format(app_);
    app_.add_option("--tag", tags_, "Store a tag with the run")->type_name("KEY=VALUE")->allow_extra_args(false);

    CLI::App& check =
        add_command(Command::check, "check", "Check files, compile their code and count their points; needs no GPU");
    add_sweep_options(check);
    check.add_flag("--steps", options_.list_steps, "List each point's operations");
    CLI::App& show = add_command(Command::show, "show", "Print a stored run");
    show.add_option("RUN", options_.run_id, "Its number (default: the latest)")->check(check_run_number);
    add_store(show);

    CLI::App& explain = add_command(Command::explain, "explain",
                                    "Draw a stored run's timelines, and try the remedies of its findings", false);
    explain.add_option("RUN", options_.run_id, "Its number (default: the latest)")->check(check_run_number);
    add_store(explain);
    add_only(explain);
    add_device(explain, "The GPU for the control runs (default: that of the run)");
    explain.add_option("--trace", options_.output, "Write the timelines for Perfetto")->type_name("FILE");

    CLI::App& calibrate = add_command(Command::calibrate, "calibrate", "Measure a GPU into a model file", false);
    add_device(calibrate, "A GPU's index or UUID");
    calibrate.add_option("-o,--output,FILE", options_.output, "The model file (default: model.json)")
        ->type_name("FILE");

    add_store(add_command(Command::runs, "runs", "List the stored runs"));
    add_command(Command::devices, "devices", "List the GPUs and models at hand");
  }

  bool parse(Words arguments) {
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) throw UsageError(fmt::format("{}; see 'runner --help'", error.what()));
      app_.exit(error);
      return false;
    }
    read_format();
    read_tags();
    return true;
  }

  void check_files() const {
    if (options_.command != Command::run && options_.command != Command::check) return;
    if (options_.files.empty()) throw UsageError("name at least one experiment file; see 'runner --help'");
    const std::string& first = options_.files[0];
    std::error_code ignored;
    if (options_.command == Command::check || !is_name(first) || std::filesystem::exists(first, ignored)) return;
    if (first == "run") throw UsageError("running takes no command word: runner FILE...");
    throw UsageError(fmt::format("no file or command named '{}'{}", first, suggestion_or_choices(first, commands_)));
  }

 private:
  CLI::App& add_command(Command command, const std::string& name, const std::string& description,
                        bool has_formats = true) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.footer("");
    app.callback([this, command, name] {
      if (app_.count("FILE") + app_.count("--tag") > 0)
        throw UsageError(fmt::format("'{}' comes first: runner {} ...", name, name));
      options_.command = command;
    });
    if (has_formats) add_format(app);
    commands_.push_back(name);
    return app;
  }

  void add_store(CLI::App& app) {
    app.add_option("--db", options_.store, "The store (default: $RUNNER_DB, else results.db)")->type_name("PATH");
  }

  void add_format(CLI::App& app) {
    app.add_option("--format", format_, "table (default), markdown, csv or json")->type_name("FORMAT");
  }

  void add_sweep_options(CLI::App& app) {
    app.add_option("FILE", options_.files, "Experiment files")->type_name("");
    add_device(app, "A GPU's index or UUID, model:h100 or model:FILE");
    app.add_option("--set", options_.filters.sets, "Replace the values of an axis")
        ->type_name("AXIS=V1,V2")
        ->allow_extra_args(false);
    add_only(app);
  }

  void add_device(CLI::App& app, const std::string& description) {
    app.add_option("--device", options_.device, description)->type_name("DEVICE");
  }

  void add_only(CLI::App& app) {
    app.add_option("--only", options_.filters.only, "Take only the points where this holds")
        ->type_name("CONDITION")
        ->allow_extra_args(false);
  }

  void read_format() {
    const Words names{"table", "markdown", "csv", "json"};
    const auto found = std::ranges::find(names, lowercase(format_));
    if (found == names.end())
      throw UsageError(fmt::format("no format named '{}'{}", format_, suggestion_or_choices(format_, names)));
    options_.format = static_cast<Format>(found - names.begin());
  }

  void read_tags() {
    for (const std::string& tag : tags_) {
      const size_t equals = tag.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw UsageError(fmt::format("write --tag KEY=VALUE, not '{}'", tag));
      if (!options_.tags.emplace(tag.substr(0, equals), tag.substr(equals + 1)).second) {
        throw UsageError(fmt::format("the tag '{}' is given twice", tag.substr(0, equals)));
      }
    }
  }

  Options& options_;
  CLI::App app_{"Runs CUDA experiments described in YAML, and keeps every measurement in SQLite.", "runner"};
  Words commands_;
  Words tags_;
  std::string format_ = "table";
};

void check_device(const std::string& device) {
  const bool index = std::ranges::all_of(device, is_digit);
  const bool uuid = lowercase(device).starts_with("gpu-") && device.find(',') == std::string::npos;
  if (index || uuid || model_named_by(device)) return;
  throw UsageError(fmt::format("--device takes one GPU's index or UUID, model:h100 or model:FILE, not '{}'", device));
}

}  // namespace

std::optional<Options> parse_options(const Words& arguments) {
  Options options;
  options.arguments = arguments;
  if (const char* store = std::getenv("RUNNER_DB"); store != nullptr && *store != '\0') options.store = store;
  CommandLine line(options);
  if (!line.parse(arguments)) return std::nullopt;
  line.check_files();
  if (options.store.empty()) throw UsageError("--db needs a path");
  check_device(options.device);
  return options;
}

Options parse_stored_options(const Words& arguments) {
  Options options;
  CommandLine(options).parse(arguments);
  return options;
}

std::optional<std::string> model_named_by(const std::string& device) {
  constexpr std::string_view prefix = "model:";
  if (!lowercase(device).starts_with(prefix)) return std::nullopt;
  return device.substr(prefix.size());
}

}  // namespace runner
