#include "Driver/OutputFolder.h"

#include "Driver/Digest.h"
#include "Support/Files.h"
#include "common/Messages.h"

#include "llvm/ADT/STLExtras.h"

namespace fs = std::filesystem;

namespace croton::driver {
namespace {

/// A line for each file that Croton wrote: its digest, a space and its path.
constexpr const char *manifestName = ".croton-files";

using Digests = std::map<std::string, std::string>;

Digests readManifest(const fs::path &folder) {
  Digests digests;
  if (!fs::exists(folder / manifestName))
    return digests;
  std::string text = readFile(folder / manifestName);
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    auto [digest, name] = line.split(' ');
    if (!name.empty() && !name.starts_with("/") && !name.contains(".."))
      digests[name.str()] = digest;
  }
  return digests;
}

/// Empty for anything but a plain file.
std::string digestOf(const fs::path &file) {
  return fs::is_regular_file(fs::symlink_status(file))
             ? Digest().add(readFile(file)).str()
             : "";
}

[[noreturn]] void refuse(const fs::path &file, bool wasWritten) {
  rt::throwError("", rt::quote(file) +
                         (wasWritten ? " has changed since Croton wrote it"
                                     : " was not written by Croton") +
                         ": move it away, or choose another folder");
}

/// The files of `wanted` that the folder lacks or has an older version of.
std::vector<std::string> findOutdated(const fs::path &folder,
                                      const Digests &wanted,
                                      const Digests &written) {
  std::vector<std::string> outdated;
  for (const auto &[name, digest] : wanted) {
    for (fs::path above = fs::path(name).parent_path(); !above.empty();
         above = above.parent_path())
      if (fs::exists(fs::symlink_status(folder / above)) &&
          !fs::is_directory(folder / above))
        refuse(folder / above, false);
    std::string present = digestOf(folder / name);
    if (present == digest)
      continue;
    auto before = written.find(name);
    if (fs::exists(fs::symlink_status(folder / name)) &&
        (before == written.end() || before->second != present))
      refuse(folder / name, before != written.end());
    outdated.push_back(name);
  }
  return outdated;
}

} // namespace

void writeFolder(const fs::path &folder, const FileSet &files) {
  Digests wanted;
  std::string manifest;
  for (const auto &[name, bytes] : files) {
    wanted[name] = Digest().add(bytes).str();
    manifest += wanted[name] + " " + name + "\n";
  }

  if (!fs::exists(folder)) {
    fs::path target = fs::weakly_canonical(fs::absolute(folder) / "");
    target = target.has_filename() ? target : target.parent_path();
    fs::create_directories(target.parent_path());
    StagedFolder staged(target);
    for (const auto &[name, bytes] : files)
      staged.write(name, bytes);
    staged.write(manifestName, manifest);
    if (staged.commitIfAbsent())
      return;
  }
  if (!fs::is_directory(folder))
    refuse(folder, false);

  // Everything that could run out of space happens before the first rename.
  Digests written = readManifest(folder);
  std::vector<std::string> outdated = findOutdated(folder, wanted, written);
  StagedFolder staged(folder / manifestName);
  for (const std::string &name : outdated)
    staged.write(name, files.at(name));
  staged.write(manifestName, manifest);
  outdated.emplace_back(manifestName);
  for (const std::string &name : outdated)
    fs::create_directories((folder / name).parent_path());
  for (const std::string &name : outdated)
    fs::rename(staged.getPath() / name, folder / name);

  for (const auto &[name, digest] : written)
    if (!wanted.count(name) && !digest.empty() &&
        digestOf(folder / name) == digest)
      fs::remove(folder / name);
}

} // namespace croton::driver
