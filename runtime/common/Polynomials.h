// Written by tools/fit_polynomials.py: Chebyshev interpolants, each of the
// lowest degree that keeps its error to a fraction of an ulp of the result.
#ifndef CROTON_RUNTIME_COMMON_POLYNOMIALS_H
#define CROTON_RUNTIME_COMMON_POLYNOMIALS_H

#include "common/FloatBits.h"

namespace croton::rt::math {

/// (exp(x) - 1 - x) / x², for x in [-0.347, 0.347].
template <class T>
CROTON_INLINE T expRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 0.0013926268052570573, 0.008363246669753728,
                  0.041666554109346714, 0.16666576583158002, 0.5);
  else
    return horner(x, 2.5100494788905042e-08, 2.76202305675069e-07,
                  2.7557268229963227e-06, 2.4801520996825697e-05,
                  0.00019841269863201828, 0.0013888888917406447,
                  0.008333333333330032, 0.04166666666662374,
                  0.16666666666666669, 0.5000000000000001);
}

/// 2 (atanh(s) - s) / s³ with s² = x, for x in [0, 0.0295].
template <class T>
CROTON_INLINE T logRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 0.2958215894676855, 0.3998873183116415,
                  0.6666668515877068);
  else
    return horner(x, 0.14619343453512615, 0.15331487235865734,
                  0.18182896183483085, 0.2222221103781659, 0.28571428626570206,
                  0.3999999999989819, 0.666666666666667);
}

/// 2 (atanh(s) - s - s³/3) / s⁵ with s² = x, for x in [0, 0.0295].
template <class T>
CROTON_INLINE T logTail(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 0.19122430398325344, 0.22204689410867448,
                  0.28571532463591487, 0.3999999990414776);
  else
    return horner(x, 0.11725771221811145, 0.11705988156500907,
                  0.13334813971292003, 0.15384594791762352, 0.1818181833699257,
                  0.2222222222164882, 0.2857142857142938, 0.4);
}

/// (sin(r) - r) / r³ with r² = x, for x in [0, 0.617].
template <class T>
CROTON_INLINE T sinRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, -0.00019587829766434114, 0.00833274798772674,
                  -0.166666646608586);
  else
    return horner(x, 1.5918095236696272e-10, -2.5051131372218632e-08,
                  2.7557316100283695e-06, -0.000198412698367542,
                  0.008333333333330946, -0.16666666666666666);
}

/// (cos(r) - 1) / r² with r² = x, for x in [0, 0.617].
template <class T>
CROTON_INLINE T cosRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 2.446370682716321e-05, -0.0013887588527222417,
                  0.04166665063288308, -0.49999999969089387);
  else
    return horner(x, -1.1367973821512816e-11, 2.0875886316733245e-09,
                  -2.755731556368349e-07, 2.4801587293685802e-05,
                  -0.0013888888888880764, 0.04166666666666664, -0.5);
}

/// erf(a) / a - 1 with a² = x, for x in [0, 1].
template <class T>
CROTON_INLINE T erfRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 7.875875062685488e-05, -0.000801686428716587,
                  0.005189087423433974, -0.026854212010626412,
                  0.11283594715160218, -0.37612626666720334,
                  0.12837916584835093);
  else
    return horner(x, -7.795898827002142e-10, 1.3720064546777686e-08,
                  -1.6208483801871705e-07, 1.6447424703317362e-06,
                  -1.492473690741966e-05, 0.00012055294904839707,
                  -0.0008548325975389692, 0.0052239776071164225,
                  -0.02686617064323777, 0.11283791670945006,
                  -0.37612638903183543, 0.12837916709551256);
}

/// erfc(a) exp(a²) (a + 3) with (a - 3) / (a + 3) = x, for x in [-1, 0.81].
template <class T>
CROTON_INLINE T erfcRest(T x) {
  if constexpr (isSingle<T>)
    return horner(x, 4.7969315966729236e-05, -0.00023069764353367663,
                  -0.00047510155606097663, 0.0030048683194148842,
                  -0.0012511953414511632, -0.026818433285994467,
                  0.11953668535495698, -0.31046844816550007, 0.5902276226018044,
                  -0.8833944037473515, 1.0740069167625357);
  else
    return horner(
        x, -1.5977365577824217e-09, -6.341536716309293e-09,
        2.4714575140865844e-09, 4.868775597194424e-08, 4.0041847444327494e-08,
        -2.3303502945222668e-07, -4.0237432479110906e-07, 9.994027483157486e-07,
        2.762245041186241e-06, -4.749747295342733e-06, -1.746944994858203e-05,
        3.0398383997775376e-05, 0.00010756123658039004, -0.00027677789785317215,
        -0.0005483096574249015, 0.003034062008024493, -0.0012124166299148505,
        -0.026827234624960974, 0.11952776128739828, -0.3104672619005521,
        0.5902283571041002, -0.8833944531698837, 1.0740069070883398);
}

/// 2/π is the sum of digit[k] * 2^(52 - 52k).
struct TwoOverPi {
  double digit[36] = {0,
                      0x1.45f306dc9c882p-1,
                      0x1.4a7f09d5f47d4p-2,
                      0x1.a6ee06db14ac8p-3,
                      0x1.278872083fca2p-1,
                      0x1.8eaf7aef1586cp-2,
                      0x1.c91b8e9093748p-2,
                      0x1.c00c925dd413ap-1,
                      0x1.921cfe1deb1c0p-4,
                      0x1.62534e7dd1046p-1,
                      0x1.7d4baed1213a4p-2,
                      0x1.38e04d68befc8p-1,
                      0x1.3991d63983530p-4,
                      0x1.cfa4e422fc5d8p-3,
                      0x1.bf250763ff12ep-1,
                      0x1.ffbc0b301fde4p-1,
                      0x1.e2316b414da3ep-1,
                      0x1.b4d9fb3c9f2c0p-2,
                      0x1.36e9e8c7ecd3cp-1,
                      0x1.7fa8b5d49eeb0p-2,
                      0x1.faf97c5ecf41cp-2,
                      0x1.cfbc529497530p-3,
                      0x1.7f6bf623f1abap-1};
};

/// π/2 in three parts, the first two of 33 bits.
constexpr double halfPiHigh = 0x1.921fb54400000p+0,
                 halfPiMiddle = 0x1.0b4611a600000p-34,
                 halfPiLow = 0x1.3198a2e037073p-69;

} // namespace croton::rt::math

#endif
