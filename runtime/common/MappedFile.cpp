#include "common/MappedFile.h"

#include "common/Messages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace croton::rt {

MappedFile::MappedFile(const std::string &path) {
  struct Descriptor {
    ~Descriptor() {
      if (number >= 0)
        close(number);
    }
    int number;
  } file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  if (file.number < 0 || fstat(file.number, &status) != 0)
    throwFileError("read", path);
  if (!S_ISREG(status.st_mode))
    throwError("", quote(path) + " is not a regular file");
  if (status.st_size == 0)
    return;
  void *memory =
      mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (memory == MAP_FAILED)
    throwFileError("read", path);
  start = static_cast<char *>(memory);
  size = status.st_size;
}

MappedFile::~MappedFile() {
  if (start)
    munmap(start, size);
}

} // namespace croton::rt
