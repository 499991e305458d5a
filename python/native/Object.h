// Owned references to Python objects, with errors as C++ exceptions.
#ifndef CROTON_PYTHON_NATIVE_OBJECT_H
#define CROTON_PYTHON_NATIVE_OBJECT_H

#include <Python.h>

#include <string_view>
#include <utility>

namespace croton::python {

/// Thrown where a Python exception is already set.
struct PythonError {};

class Object {
public:
  Object() = default;
  Object(Object &&other) noexcept : object(other.release()) {}
  Object &operator=(Object &&other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Object() { Py_XDECREF(object); }

  /// Takes over the result of a call that returns null on failure.
  static Object steal(PyObject *result) {
    if (!result)
      throw PythonError();
    Object owner;
    owner.object = result;
    return owner;
  }
  static Object borrow(PyObject *result) {
    Py_XINCREF(result);
    return steal(result);
  }
  static Object none() { return borrow(Py_None); }
  static Object text(std::string_view utf8) {
    return steal(PyUnicode_DecodeUTF8(
        utf8.data(), static_cast<Py_ssize_t>(utf8.size()), "replace"));
  }

  PyObject *get() const { return object; }
  PyObject *release() { return std::exchange(object, nullptr); }

private:
  PyObject *object = nullptr;
};

/// A list of `make(0)` to `make(size - 1)`.
template <class Make>
Object makeList(Py_ssize_t size, Make make) {
  Object list = Object::steal(PyList_New(size));
  for (Py_ssize_t i = 0; i < size; ++i)
    PyList_SetItem(list.get(), i, make(i).release());
  return list;
}

/// Lets other Python threads run while it lives.
class WithoutInterpreterLock {
public:
  WithoutInterpreterLock() : saved(PyEval_SaveThread()) {}
  ~WithoutInterpreterLock() { PyEval_RestoreThread(saved); }
  WithoutInterpreterLock(const WithoutInterpreterLock &) = delete;
  WithoutInterpreterLock &operator=(const WithoutInterpreterLock &) = delete;

private:
  PyThreadState *saved;
};

} // namespace croton::python

#endif
