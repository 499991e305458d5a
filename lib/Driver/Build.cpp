#include "Driver/Build.h"

#include "Driver/Cache.h"
#include "Driver/ModelFolder.h"
#include "Driver/SourceModel.h"
#include "Driver/Toolchain.h"
#include "Support/SideFile.h"
#include "common/MappedFile.h"
#include "common/Messages.h"
#include "driver/LoadedModel.h"

namespace fs = std::filesystem;

namespace croton::driver {

static bool isLibrary(const fs::path &path) {
  return path.extension() == ".so";
}

bool isCompiled(const std::string &path) {
  return isLibrary(path) || fs::is_directory(path);
}

static Target targetOf(const fs::path &folder) {
  for (Target target : {Target::Cuda, Target::Cpu})
    if (fs::exists(folder / sourceNameOf(target)))
      return target;
  rt::throwError("", rt::quote(folder) + " is a folder, but not one that "
                                         "`croton compile` wrote");
}

/// Graphs and libraries are cached apart, so that a model whose weights alone
/// have changed skips the C++ compiler.
static fs::path generate(Cache &cache, const ModelOptions &options,
                         const CompileOptions &compileOptions) {
  Digest key;
  key.addIdentityOf(getToolPath())
      .add(sourceNameOf(compileOptions.target))
      .add(compileOptions.optimize ? "optimized" : "as written")
      .add(compileOptions.allowTf32 ? "tf32" : "fp32")
      .add(compileOptions.name)
      .add(llvm::join(compileOptions.disabledPasses, ","))
      .add(fs::path(options.path).filename().native())
      .add(rt::MappedFile(options.path).getBytes());
  options.addSizesTo(key);
  if (std::string side = sideFileOf(options.path); fs::exists(side))
    key.add(rt::MappedFile(side).getBytes());

  return cache.getOrMake("graph-" + key.str(), [&](const StagedFolder &entry) {
    for (const auto &[name, bytes] :
         filesOf(SourceModel(options).compile(compileOptions),
                 compileOptions.target))
      entry.write(name, bytes);
  });
}

static BuiltModel buildFolder(Cache &cache, const fs::path &folder,
                              const Toolchain &toolchain) {
  constexpr const char *libraryName = "libmodel.so";
  fs::path source = folder / sourceNameOf(targetOf(folder));
  Digest key;
  toolchain.addTo(key);
  key.add(readFile(source));
  fs::path built =
      cache.getOrMake("code-" + key.str(), [&](const StagedFolder &entry) {
        toolchain.build(source, entry.getPath() / libraryName);
      });
  return {built / libraryName, fs::absolute(folder / weightsName)};
}

BuiltModel buildModel(const ModelOptions &options) {
  if (isLibrary(options.path)) {
    fs::path library = fs::absolute(options.path);
    return {library, rt::weightsBeside(library)};
  }
  Cache cache;
  if (fs::is_directory(options.path))
    return buildFolder(cache, options.path, Toolchain(targetOf(options.path)));
  // Asking the driver for a GPU is slow, so it waits for the need.
  CompileOptions compileOptions = options.getCompileOptions(
      options.target.empty() ? Toolchain::getDefaultTarget() : Target::Cpu);
  Toolchain toolchain(compileOptions.target);
  return buildFolder(cache, generate(cache, options, compileOptions),
                     toolchain);
}

} // namespace croton::driver
