#include "Import/Fields.h"

#include "Common/Extent.h"

using namespace llvm;

namespace croton::importer {

void refuseDamaged(const Twine &problem) {
  throw ImportError(ImportError::Kind::Refusal,
                    ("the recording is damaged: " + problem).str());
}

int64_t toInteger(const json::Value &value, StringRef field) {
  std::optional<int64_t> integer = value.getAsInteger();
  if (!integer || *integer > Extent::limit || *integer < -Extent::limit)
    refuseDamaged("expected an integer in \"" + field + "\"");
  return *integer;
}

Fields::Fields(const json::Value &value) : object(value.getAsObject()) {
  if (!object)
    refuseDamaged("expected an object");
}

const json::Value &Fields::get(StringRef key) const {
  const json::Value *value = object->get(key);
  if (!value)
    refuseDamaged("\"" + key + "\" is missing");
  return *value;
}

int64_t Fields::integer(StringRef key) const {
  return toInteger(get(key), key);
}

StringRef Fields::string(StringRef key) const {
  std::optional<StringRef> string = get(key).getAsString();
  if (!string)
    refuseDamaged("expected a string in \"" + key + "\"");
  return *string;
}

ArrayRef<json::Value> Fields::list(StringRef key) const {
  if (!has(key))
    return {};
  const json::Array *array = get(key).getAsArray();
  if (!array)
    refuseDamaged("expected a list in \"" + key + "\"");
  return {array->data(), array->size()};
}

SmallVector<int64_t, 4> Fields::integers(StringRef key) const {
  SmallVector<int64_t, 4> result;
  for (const json::Value &value : list(key))
    result.push_back(toInteger(value, key));
  return result;
}

rt::ElementType Fields::elementType() const {
  StringRef name = string("dtype");
  for (const rt::ElementInfo &info : rt::elementInfos)
    if (name == info.numpyName)
      return info.type;
  refuseDamaged("unknown dtype \"" + name + "\"");
}

} // namespace croton::importer
