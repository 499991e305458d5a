#include "Support/Files.h"

#include "common/MappedFile.h"
#include "common/Messages.h"

#include <cerrno>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace croton {

std::string readFile(const fs::path &path) {
  return std::string(rt::MappedFile(path).getBytes());
}

StagedFolder::StagedFolder(fs::path target)
    : target(std::move(target)),
      staging(rt::temporaryNameBeside(this->target)) {
  if (mkdir(staging.c_str(), 0777) != 0)
    rt::throwFileError("write in", this->target.parent_path());
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  fs::remove_all(staging, ignored);
}

void StagedFolder::write(const fs::path &name, std::string_view bytes) const {
  fs::create_directories((staging / name).parent_path());
  writeFile(staging / name, bytes);
}

bool StagedFolder::commitIfAbsent() {
  if (std::rename(staging.c_str(), target.c_str()) == 0)
    return true;
  if (errno != ENOTEMPTY && errno != EEXIST)
    rt::throwFileError("write", target);
  return false;
}

} // namespace croton
