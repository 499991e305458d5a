#include "common/Messages.h"

#include <cerrno>
#include <system_error>

namespace croton::rt {

void throwError(const std::string &location, const std::string &text) {
  throw Error((location.empty() ? "" : location + ": ") + "error: " + text);
}

void throwFileError(const char *action, const std::string &path) {
  std::string reason = std::generic_category().message(errno);
  throwError("", std::string("cannot ") + action + " " + quote(path) + ": " +
                     reason);
}

std::string asDiagnostic(const std::string &message) {
  bool labelled = message.rfind("error: ", 0) == 0 ||
                  message.find(": error: ") < message.find('\n');
  return labelled ? message : "error: " + message;
}

std::string quote(const std::string &name) { return "`" + name + "`"; }

std::string formatShape(const int64_t *axes, int rank) {
  std::string text = "[";
  for (int axis = 0; axis < rank; ++axis)
    text += (axis ? ", " : "") + std::to_string(axes[axis]);
  return text + "]";
}

} // namespace croton::rt
