// Owns a handle of CUDA or one of its libraries. It is lighter than <memory>,
// which nvcc would parse for every model.
#ifndef CROTON_RUNTIME_CUDA_OWNED_H
#define CROTON_RUNTIME_CUDA_OWNED_H

namespace croton::rt::cuda {

template <class Handle, auto Destroy>
class Owned {
public:
  Owned() = default;
  explicit Owned(Handle handle) : handle(handle) {}
  Owned(Owned &&other) noexcept : handle(other.handle) {
    other.handle = nullptr;
  }
  Owned &operator=(Owned &&other) noexcept {
    const Handle taken = other.handle;
    other.handle = nullptr;
    reset(taken);
    return *this;
  }
  ~Owned() { replace(); }

  /// Destroys the handle, and gives the place for a call to create the next.
  Handle *replace() {
    if (handle)
      Destroy(handle);
    handle = nullptr;
    return &handle;
  }

  void reset(Handle next) { *replace() = next; }

  Handle get() const { return handle; }
  operator Handle() const { return handle; }

private:
  Handle handle = nullptr;
};

} // namespace croton::rt::cuda

#endif
