// A whole file, read-only, in memory.
#ifndef CROTON_RUNTIME_COMMON_MAPPEDFILE_H
#define CROTON_RUNTIME_COMMON_MAPPEDFILE_H

#include <string>
#include <string_view>

namespace croton::rt {

class MappedFile {
public:
  explicit MappedFile(const std::string &path);
  ~MappedFile();
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;

  std::string_view getBytes() const { return {start, size}; }

private:
  char *start = nullptr;
  size_t size = 0;
};

} // namespace croton::rt

#endif
