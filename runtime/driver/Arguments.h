// Command lines, for `croton` and for a generated folder's driver program.
#ifndef CROTON_RUNTIME_DRIVER_ARGUMENTS_H
#define CROTON_RUNTIME_DRIVER_ARGUMENTS_H

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace croton::rt {

/// A wrong call, as opposed to a fault in the model or its data.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class ArgumentParser {
public:
  using Handler = std::function<void(const std::string &)>;

  /// `usage` is the first line of the help, and `summary` follows it.
  ArgumentParser(std::string usage, std::string summary)
      : usage(std::move(usage)), summary(std::move(summary)) {}

  void addFlag(const std::string &name, const std::string &help, bool &flag);
  /// Takes `NAME VALUE` and `NAME=VALUE`.
  void addOption(const std::string &name, const std::string &valueName,
                 const std::string &help, Handler handler);
  void addOption(const std::string &name, const std::string &valueName,
                 const std::string &help, std::string &value);
  /// Required, and filled in the order of these calls.
  void addPositional(const std::string &name, std::string &value);

  /// Returns false where it printed the help instead.
  bool parse(const std::vector<std::string> &arguments);

  /// Whether parse() met an option.
  bool saw(const std::string &name) const;

private:
  struct Option {
    std::string name, valueName, help;
    Handler handler;
    bool seen = false;
  };
  void printHelp() const;

  std::string usage, summary;
  std::vector<Option> options;
  std::vector<std::pair<std::string, std::string *>> positionals;
};

/// Throws a UsageError unless all of `text` is an integer of at least `least`.
int64_t parseInteger(const std::string &text, int64_t least);

/// Runs a command and prints what it throws. Returns the exit status: its own,
/// 1 for a fault in the model or data, or 2 for a wrong call.
int runCommand(const std::string &name, const std::function<int()> &command);

} // namespace croton::rt

#endif
