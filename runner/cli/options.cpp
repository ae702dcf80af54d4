#include "runner/cli/options.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "runner/cli/fail_on.hpp"
#include "runner/cli/help.hpp"
#include "runner/cli/subsets.hpp"
#include "runner/support/failure.hpp"

namespace runner {
namespace {

using Command = Options::Command;

std::string check_run_number(const std::string& text) {
  if (std::ranges::all_of(text, is_digit)) return "";
  return fmt::format("a run is named by its number, not '{}', and 'runner runs' lists them", text);
}

class CommandLine {
 public:
  explicit CommandLine(Options& options) : options_(options) {
    app_.set_version_flag("--version", "runner " RUNNER_VERSION);
    app_.footer(help_footer(""));
    app_.require_subcommand(0, 1);
    add_run_options();
    add_experiment_commands();
    add_store_commands();
    // These are listed for --help. In first position they are dispatched before parsing; anywhere else they are an
    // error.
    for (const auto& [name, description] : script_commands) {
      app_.add_subcommand(name, description)->callback([name] { refuse_late(name); });
      commands_.emplace_back(name);
    }
  }

  bool parse(Words arguments) {
    // All that follows `--` is the traced program's, whatever it looks like.
    const auto dashes =
        arguments.empty() || arguments[0] != "trace" ? arguments.end() : std::ranges::find(arguments, "--");
    const Words traced(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
    std::ranges::reverse(arguments);
    constexpr const char* needs_dashes = "put the command after two dashes: runner trace -- ./app";
    try {
      app_.parse(arguments);
    } catch (const CLI::ParseError& error) {
      if (app_.got_subcommand("trace") && traced.empty() && error.get_exit_code() != 0) throw UsageError(needs_dashes);
      if (error.get_exit_code() != 0) throw UsageError(fmt::format("{}; see 'runner --help'", error.what()));
      app_.exit(error);
      return false;
    }
    if (options_.command == Command::trace) {
      if (traced.empty() || !options_.files.empty()) throw UsageError(needs_dashes);
      options_.files = traced;
    }
    read_format();
    read_tags();
    for (const char* option : {"--tag", "--batch", "--resume", "--fail-on"}) {
      if (options_.filters.once && app_.count(option) > 0)
        throw UsageError(fmt::format("--once measures and stores nothing, so it takes no {}", option));
    }
    options_.fail_on = parse_finding_codes(fail_on_);
    // Convert it as the store will, so that it can be compared with stored ids.
    options_.batch = valid_utf8(options_.batch);
    if (shard_) options_.filters.shard = parse_shard(*shard_);
    if (age_) options_.older_than_days = parse_days(*age_);
    if (options_.command == Command::run && app_.count("--batch") > 0 && options_.batch.empty())
      throw UsageError("--batch needs an id");
    return true;
  }

  void read_points() const {
    if (points_) options_.filters.points = read_point_list(*points_);
  }

  void check_files() const {
    if (options_.command != Command::run && options_.command != Command::check) return;
    if (options_.files.empty()) throw UsageError("name at least one experiment file; see 'runner --help'");
    const std::string& first = options_.files[0];
    std::error_code ignored;
    if (options_.command == Command::check || !is_name(first) || std::filesystem::exists(first, ignored)) return;
    if (first == "run") throw UsageError("there is no 'run' command; write: runner FILE...");
    throw UsageError(fmt::format("no file or command named '{}'{}", first, suggestion_or_choices(first, commands_)));
  }

 private:
  [[noreturn]] static void refuse_late(const std::string& name) {
    throw UsageError(fmt::format("'{}' comes first: runner {} ...", name, name));
  }

  void add_run_options() {
    add_sweep_options(app_, "A GPU's index or UUID, a list of them, all, model:h100 or model:FILE");
    add_store(app_);
    add_format(app_);
    add_tag(app_);
    app_.add_option("--batch", options_.batch, "Put the runs into this batch; give all shards the same one")
        ->type_name("ID");
    // Hidden, since it is for the commands that start runs, such as `runner nightly`.
    app_.add_option("--purpose", options_.purpose)
        ->check(CLI::IsMember({"sweep", "nightly", "confirm", "ab", "trace"}))
        ->group("");
    app_.add_option("--seed", options_.filters.seed, "Seed the order of the points, and the search (default: random)")
        ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
        ->type_name("N");
    app_.add_flag("--resume", options_.resume, "Finish the same command's interrupted runs");
    app_.add_flag("--verbose", options_.verbose, "Print where the time went");
    app_.add_flag("--once", options_.filters.once,
                  "Run one pass of each point and store nothing, for ncu, nsys or compute-sanitizer");
  }

  void add_experiment_commands() {
    add_command(Command::init, "init", "Write a commented experiment file to start from", false)
        .add_option("EXAMPLE", options_.name, "One of the shipped experiments (default: a short starter)");
    CLI::App& check =
        add_command(Command::check, "check", "Check files, compile their code and count their points; needs no GPU");
    add_sweep_options(check,
                      "A GPU's index or UUID, an architecture such as sm_86, model:h100 (default) or model:FILE");
    check.add_flag("--steps", options_.list_steps, "List each point's operations");
    check.add_flag("!--no-compile", options_.filters.compiles, "Only count and plan the points");
    CLI::App& trace =
        add_command(Command::trace, "trace", "Run a program once under the tracer, and explain it", false);
    trace.add_option("COMMAND", options_.files, "The program and its arguments, after --")->type_name("");
    trace.add_option("--nvtx-range", options_.name, "Diagnose only the NVTX ranges of this name")->type_name("NAME");
    trace.add_option("--trace", options_.output, "Write the timeline for Perfetto")->type_name("FILE");
    add_device(trace, "The only GPU that the program is to see (default: it sees all)");
    add_tag(trace);
    add_fail_on(trace);
    add_store(trace);
    add_command(Command::devices, "devices", "List the available GPUs and models");
    CLI::App& doctor =
        add_command(Command::doctor, "doctor", "Say what works on this machine, and how to mend the rest");
    add_device(doctor, "The GPU to try (default: 0)");
    add_store(doctor);
    CLI::App& calibrate =
        add_command(Command::calibrate, "calibrate", "Measure a GPU and write a model file for it", false);
    add_device(calibrate, "A GPU's index or UUID");
    calibrate.add_option("-o,--output,FILE", options_.output, "The model file (default: model.json)")
        ->type_name("FILE");
  }

  void add_store_commands() {
    add_store(add_command(Command::runs, "runs", "List the stored runs"));
    CLI::App& show = add_command(Command::show, "show", "Print a stored run");
    add_run(show, "RUN");
    add_only(show);
    show.add_option("--sort", options_.sort, "Order the points by this value, the least first")
        ->type_name("EXPRESSION")
        ->allow_extra_args(false);

    CLI::App& best = add_command(Command::best, "best", "Print a stored run's winners, or a C++ header of them", false);
    add_run(best, "RUN");
    for (const auto& [name, axes, description] :
         {std::tuple("--over", &options_.over, "Choose among these axes, in place of those in the file"),
          std::tuple("--across", &options_.across, "Pick one winner for all values of these axes")}) {
      best.add_option(name, *axes, description)->type_name("AXIS,...")->delimiter(',')->allow_extra_args(false);
    }
    best.add_option("--format", format_, "table (default), markdown, csv, json or header")->type_name("FORMAT");

    CLI::App& explain = add_command(Command::explain, "explain",
                                    "Draw a stored run's timelines, and try the remedies of its findings", false);
    add_run(explain, "RUN");
    add_only(explain);
    add_device(explain, "The GPU for the control runs (default: the one that the run used)");
    explain.add_option("--trace", options_.output, "Write the timelines for Perfetto")->type_name("FILE");

    CLI::App& merge =
        add_command(Command::merge, "merge", "Copy other stores' runs into this one, without duplicates", false);
    merge.add_option("STORE", options_.files, "The stores to read")->required()->type_name("");
    merge.add_option("--batch", options_.batch, "Put their runs into this batch")->type_name("ID");
    add_store(merge);

    CLI::App& prune =
        add_command(Command::prune, "prune", "Drop old runs' raw samples and traces; results stay", false);
    prune.add_option("--older-than", age_, "Prune the runs that started more than DAYS ago")
        ->required()
        ->type_name("DAYS");
    add_store(prune);

    CLI::App& accept = add_command(Command::accept, "accept", "Take a slowdown or a failure as the new normal", false);
    accept.add_option("EXPERIMENT", options_.name, "The experiment's name")->required();
    accept.add_option("--params", options_.params, "Only the points with these values")
        ->type_name("JSON")
        ->allow_extra_args(false);
    accept.add_option("--kind", options_.kind, "Only this kind of alert (default: every kind)")
        ->check(CLI::IsMember({"slower", "failed", "wrong", "crashed", "timeout", "skipped", "expectation"}));
    accept.add_option("--reason", options_.reason, "Why it is accepted; stored with the acceptance");
    add_run(accept, "--run");
  }

  void add_run(CLI::App& app, const std::string& name) {
    app.add_option(name, options_.run_id, "The run's number (default: the latest)")->check(check_run_number);
    add_store(app);
  }

  CLI::App& add_command(Command command, const std::string& name, const std::string& description,
                        bool has_formats = true) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.footer(help_footer(name));
    app.callback([this, command, name] {
      for (const char* only_for_runs : {"FILE", "--tag", "--resume", "--batch", "--fail-on", "--seed"}) {
        if (app_.count(only_for_runs) > 0) refuse_late(name);
      }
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

  void add_sweep_options(CLI::App& app, const std::string& devices) {
    app.add_option("FILE", options_.files, "Experiment files")->type_name("");
    add_device(app, devices);
    app.add_option("--set", options_.filters.sets, "Replace the values of an axis, or the value of a let")
        ->type_name("AXIS=V1,V2")
        ->allow_extra_args(false);
    add_only(app);
    app.add_option("--points", points_, "Keep only the points that this file lists")->type_name("LIST");
    app.add_option("--shard", shard_, "Keep only shard I of N, where I starts at 1")->type_name("I/N");
    app.add_option("--max-points", options_.filters.max_points, "Search each problem of 'best' with at most N points")
        ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""))
        ->type_name("N");
    add_fail_on(app);
  }

  void add_tag(CLI::App& app) {
    app.add_option("--tag", tags_, "Store a tag with the run")->type_name("KEY=VALUE")->allow_extra_args(false);
  }

  void add_fail_on(CLI::App& app) {
    app.add_option("--fail-on", fail_on_, "Exit with 1 if any point has one of these findings")
        ->type_name("CODE,...")
        ->allow_extra_args(false);
  }

  void add_device(CLI::App& app, const std::string& description) {
    app.add_option("--device", options_.device, description)->type_name("DEVICE");
  }

  void add_only(CLI::App& app) {
    app.add_option("--only", options_.filters.only, "Keep only the points where this condition holds")
        ->type_name("CONDITION")
        ->allow_extra_args(false);
  }

  void read_format() {
    Words names{"table", "markdown", "csv", "json"};
    if (options_.command == Command::best) names.emplace_back("header");
    const auto found = std::ranges::find(names, lowercase(format_));
    if (found == names.end())
      throw UsageError(fmt::format("no format named '{}'{}", format_, suggestion_or_choices(format_, names)));
    options_.prints_header = *found == "header";
    if (!options_.prints_header) options_.format = static_cast<Format>(found - names.begin());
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
    // The reports treat any run with this tag as a nightly job's re-measurement.
    if (contains(tags_, "nightly=confirm")) options_.purpose = "confirm";
  }

  Options& options_;
  CLI::App app_{"Runs CUDA experiments described in YAML, and keeps every measurement in SQLite.", "runner"};
  Words commands_;
  Words tags_, fail_on_;
  std::optional<std::string> shard_, points_, age_;
  std::string format_ = "table";
};

void check_device(const std::string& device) {
  if (std::ranges::all_of(device, is_digit) || is_uuid(device) || model_named_by(device)) return;
  if (names_architecture(device)) throw UsageError("an architecture has no times, so only 'runner check' takes one");
  throw UsageError(
      fmt::format("--device takes a GPU's index or UUID, a list of them, all, model:h100, model:FILE, or for check an "
                  "architecture such as sm_86, not '{}'",
                  device));
}

void check_devices(const Options& options) {
  if (options.filters.once &&
      (options.command != Command::run || names_several(options.device) || model_named_by(options.device)))
    throw UsageError("--once is for a run on one real GPU");
  if (options.command == Command::check && names_architecture(options.device)) return;
  if (!names_several(options.device)) return check_device(options.device);
  if (options.command != Command::run) throw UsageError("only a run takes several GPUs; give --device one");
  if (equal_ignoring_case(options.device, "all")) return;
  const Words devices = split(options.device, ", ");
  if (devices.empty()) check_device(options.device);
  for (const std::string& device : devices) check_device(device);
}

}  // namespace

std::optional<Options> parse_options(const Words& arguments) {
  if (arguments.size() > 3 && arguments[0] == one_of_several) {
    Options options = parse_options({arguments.begin() + 3, arguments.end()}).value_or(Options());
    options.several_batch = arguments[1];
    options.device = arguments[2];
    return options;
  }
  Options options;
  options.arguments = arguments;
  if (const char* store = std::getenv("RUNNER_DB"); store != nullptr && *store != '\0') options.store = store;
  CommandLine line(options);
  if (!line.parse(arguments)) return std::nullopt;
  line.check_files();
  line.read_points();
  if (options.store.empty()) throw UsageError("--db needs a path");
  check_devices(options);
  return options;
}

Options parse_stored_options(const Words& arguments) {
  Options options;
  CommandLine(options).parse(arguments);
  return options;
}

// A model file's path may have a comma.
bool names_several(const std::string& device) {
  return equal_ignoring_case(device, "all") || (!model_named_by(device) && device.find(',') != std::string::npos);
}

bool names_architecture(const std::string& device) { return lowercase(device).starts_with("sm_"); }

std::optional<std::string> model_named_by(const std::string& device) {
  constexpr std::string_view prefix = "model:";
  if (!lowercase(device).starts_with(prefix)) return std::nullopt;
  return device.substr(prefix.size());
}

}  // namespace runner
