#ifndef CROTON_COMMON_ENUM_TD
#define CROTON_COMMON_ENUM_TD

include "mlir/IR/EnumAttr.td"

// Each case is [enumerator, keyword].
class Croton_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(!size(cases)),
                           I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::croton";
}

#endif
