// Puts generated files in a folder that may hold the user's files too.
#ifndef CROTON_DRIVER_OUTPUTFOLDER_H
#define CROTON_DRIVER_OUTPUTFOLDER_H

#include "Driver/Installation.h"

namespace croton::driver {

/// Replaces what an earlier call wrote there, and leaves all else alone.
/// Throws, having changed nothing, where a file that Croton did not write, or
/// one that was edited since, is in the way. Unchanged files keep their dates.
void writeFolder(const std::filesystem::path &folder, const FileSet &files);

} // namespace croton::driver

#endif
