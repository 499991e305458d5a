// Runs a model as a command line says.
#ifndef CROTON_RUNTIME_DRIVER_RUN_H
#define CROTON_RUNTIME_DRIVER_RUN_H

#include "driver/Executable.h"
#include "driver/RunOptions.h"

namespace croton::rt {

void runModel(Executable &model, const RunOptions &options,
              const SizeOptions &sizes);

} // namespace croton::rt

#endif
