// Why a front end's op could not be built.
#ifndef CROTON_IMPORT_IMPORTERROR_H
#define CROTON_IMPORT_IMPORTERROR_H

#include <stdexcept>
#include <string>

namespace croton::importer {

/// Never thrown through MLIR's own frames, and never out of this library.
class ImportError : public std::runtime_error {
public:
  enum class Kind {
    /// The op would fail whenever it ran. In a branch, it may never run.
    CertainFailure,
    /// The graph dialect cannot express it, or the description is damaged.
    Refusal,
    /// It depends on something whose error was already collected.
    Consequence,
  };

  ImportError(Kind kind, const std::string &message)
      : std::runtime_error(message), kind(kind) {}

  Kind getKind() const { return kind; }

private:
  Kind kind;
};

} // namespace croton::importer

#endif
