#include "cpu/Microkernels.h"

namespace croton::rt::cpu {

extern const InstructionSet avx512, avx2, baseline;

Table<const InstructionSet *> usableInstructionSets() {
#if defined(__x86_64__)
  static const InstructionSet *const sets[] = {&avx512, &avx2, &baseline};
  if (__builtin_cpu_supports("avx512f"))
    return {sets, 3};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return {sets + 1, 2};
  return {sets + 2, 1};
#else
  static const InstructionSet *const sets[] = {&baseline};
  return {sets, 1};
#endif
}

} // namespace croton::rt::cpu
