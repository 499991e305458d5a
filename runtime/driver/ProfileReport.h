// A profile as a table for people and as JSON.
#ifndef CROTON_RUNTIME_DRIVER_PROFILEREPORT_H
#define CROTON_RUNTIME_DRIVER_PROFILEREPORT_H

#include "croton/croton.h"

#include <string>

namespace croton::rt {

/// At most 100 columns. The most costly ops come first, and a scan's ops are
/// indented beneath it.
std::string formatProfile(const CrotonProfile &profile);

std::string formatProfileJson(const CrotonProfile &profile);

/// Three digits and a unit, such as "12.3 ms".
std::string formatSeconds(double seconds);

} // namespace croton::rt

#endif
