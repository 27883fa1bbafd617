#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/error.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace quipu {

/// One command of a command line, being declared. This is all that the program uses of CLI11.
class command_syntax {
public:
  using reader = std::function<result<>(const std::string& word)>;

  class option {
  public:
    explicit option(CLI::Option* declared) : declared_{declared} {}

    option required() const;
    /// Takes a word each time it is given; or, as a positional argument, all the words that are
    /// left.
    option repeated() const;
    option needs(option other) const;
    option excludes(option other) const;

  private:
    CLI::Option* declared_;
  };

  command_syntax(CLI::App* app, std::function<result<int>()>* chosen)
      : app_{app}, chosen_{chosen} {}

  command_syntax subcommand(const std::string& name, const std::string& help) const;
  /// What the command does, unless one of its subcommands is given.
  void runs(std::function<result<int>()> action) const;

  option flag(const std::string& name, bool& target, const std::string& help) const;
  /// `name` is "--option VALUE", or "VALUE" for a positional argument.
  option value(const std::string& name, reader read, const std::string& help) const;

  /// `parse` makes a `result` of a word.
  template <class Target, class Parser>
  option value(const std::string& name, Target& target, Parser parse,
               const std::string& help) const {
    const auto read = [&target, parse](const std::string& word) {
      return parse(word).map([&](auto parsed) { target = std::move(parsed); });
    };
    return value(name, read, help);
  }

  template <class Target>
  option text(const std::string& name, Target& target, const std::string& help) const {
    return value(
        name, target, [](const std::string& word) { return result<std::string>{word}; }, help);
  }

  option texts(const std::string& name, std::vector<std::string>& target,
               const std::string& help) const;

private:
  CLI::App* app_;
  std::function<result<int>()>* chosen_;
};

/// Has `declare` describe the program, then parses the arguments and runs what they chose. Help and
/// mistakes in the arguments are printed here, and give the exit statuses 0 and 2.
result<int> parse_and_run(int argc, char** argv, const std::string& description,
                          const std::function<void(command_syntax)>& declare);

}  // namespace quipu
