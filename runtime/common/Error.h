// The one exception of the runtime. The C entry points turn it into a status.
#ifndef CROTON_RUNTIME_COMMON_ERROR_H
#define CROTON_RUNTIME_COMMON_ERROR_H

#include <stdexcept>

namespace croton::rt {

class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace croton::rt

#endif
