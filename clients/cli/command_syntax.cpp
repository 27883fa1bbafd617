#include "clients/cli/command_syntax.hpp"

#include <algorithm>
#include <span>

#include <CLI/CLI.hpp>

#include "clients/cli/console.hpp"

namespace quipu {
namespace {

constexpr int usage_status = 2;

// CLI11 gives a meaning of its own to words like `[1,2]` and `{}`, which here are records, and
// takes
// `--` to end a subcommand. So literal words pass through it behind a NUL, which no argument holds.
std::vector<std::string> shielded(std::span<char*> arguments) {
  std::vector<std::string> words;
  bool options_ended = false;
  for (const std::string word : arguments) {
    if (word == "--" && !std::exchange(options_ended, true)) {
      continue;
    }
    const bool special = word.starts_with('[') || word == "{}" || word == "%%" || word == "++";
    words.push_back(options_ended || special || word.empty() ? '\0' + word : word);
  }
  return words;
}

std::string unshielded(std::string word) {
  std::erase(word, '\0');
  return word;
}

const CLI::App& innermost(const CLI::App& app) {
  const auto given = app.get_subcommands();
  return given.empty() ? app : innermost(*given.front());
}

std::string path_of(const CLI::App& app) {
  return (app.get_parent() != nullptr ? path_of(*app.get_parent()) + " " : "") + app.get_name();
}

int explain(const CLI::App& program, const CLI::ParseError& stopped) {
  if (stopped.get_exit_code() == 0) {
    return program.exit(stopped);
  }
  note("quipu: " + terminal_safe(stopped.what()));
  note("Run `" + path_of(innermost(program)) + " --help` for what it takes.");
  return usage_status;
}

}  // namespace

command_syntax::option command_syntax::option::required() const {
  return option{declared_->required()};
}

command_syntax::option command_syntax::option::repeated() const {
  declared_->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return option{declared_->get_positional() ? declared_->expected(1, -1)->allow_extra_args()
                                            : declared_};
}

command_syntax::option command_syntax::option::needs(option other) const {
  return option{declared_->needs(other.declared_)};
}

command_syntax::option command_syntax::option::excludes(option other) const {
  return option{declared_->excludes(other.declared_)};
}

command_syntax command_syntax::subcommand(const std::string& name, const std::string& help) const {
  return {app_->add_subcommand(name, help)->require_subcommand(0, 1), chosen_};
}

void command_syntax::runs(std::function<result<int>()> action) const {
  app_->preparse_callback(
      [chosen = chosen_, action = std::move(action)](std::size_t /*words*/) { *chosen = action; });
}

command_syntax::option command_syntax::flag(const std::string& name, bool& target,
                                            const std::string& help) const {
  return option{app_->add_flag_callback(
      name, [&target] { target = true; }, help)};
}

command_syntax::option command_syntax::value(const std::string& name, reader read,
                                             const std::string& help) const {
  const std::size_t space = name.find(' ');
  const std::string spelling = name.substr(0, space);
  const CLI::callback_t read_all = [spelling, read = std::move(read)](const CLI::results_t& words) {
    for (const std::string& word : words) {
      if (const auto taken = read(unshielded(word)); !taken) {
        throw CLI::ValidationError{spelling, taken.error().message};
      }
    }
    return true;
  };
  return option{app_->add_option(spelling, read_all, help)
                    ->type_name(space == std::string::npos ? "" : name.substr(space + 1))};
}

command_syntax::option command_syntax::texts(const std::string& name,
                                             std::vector<std::string>& target,
                                             const std::string& help) const {
  const auto add = [&target](const std::string& word) {
    target.push_back(word);
    return result<>{};
  };
  return value(name, add, help).repeated();
}

result<int> parse_and_run(int argc, char** argv, const std::string& description,
                          const std::function<void(command_syntax)>& declare) {
  CLI::App program{description, "quipu"};
  program.require_subcommand(0, 1)->set_version_flag("--version", "quipu " QUIPU_VERSION);
  std::function<result<int>()> chosen;
  declare({&program, &chosen});
  auto reversed_words = shielded({argv + std::min(argc, 1), argv + argc});
  std::ranges::reverse(reversed_words);
  try {
    program.parse(reversed_words);
  } catch (const CLI::ParseError& stopped) {
    return explain(program, stopped);
  }
  if (!chosen) {
    note(program.help());
    return usage_status;
  }
  return chosen();
}

}  // namespace quipu
