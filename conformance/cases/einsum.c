/* Einsum and Det. */
#include "conformance/generator/sweep.h"

const struct sweep einsum_sweeps[] = {
    {"einsum/pairs",
     "equation/a/b=product:'ij,jk->ik'/`$m,$k`/`$k,$n`,implicit:'kj,ji'/`$m,$k`/`$k,$n`,"
     "transposed:'ji,kj->ki'/`$k,$m`/`$n,$k`,dot:'i,i'/$k/$k,outer:'i,j->ij'/$m/$n,"
     "elementwise:'ij,ij->ij'/`$m,$n`/`$m,$n`,scores:'bhqd,bhkd->bhqk'/`2,3,$m,$k`/`2,3,$n,$k`,"
     "two_sums:'abc,cbd->ad'/`$m,3,$k`/`$k,3,$n`,lone_sum:'ij,kl->ik'/`$m,$k`/`$n,2`,"
     "ellipsis:'...ij,...jk->...ik'/`2,1,$m,$k`/`3,$k,$n` m=1,7 k=0,1,9 n=3,17",
     "Einsum(f32[$a], f32[$b], equation=$equation)"},
    {"einsum/single",
     "equation=transpose:'ijk->kij',sum:'ijk->j',all:'ijk->',diagonal:'iji->ij',trace:'iji',"
     "ellipsis:'i...->...i' n=1,9",
     "Einsum(f32[$n,5|3,$n], equation=$equation)"},
    {"einsum/three", "equation=chain:'ij,jk,kl->il',shared:'ij,ik,il->jkl' data=ordinary,one_nan",
     "Einsum(f32[5,5]~$data, const f32[5,5], f32[5,7], equation=$equation)"},
    {"einsum/long_sum", "k=1025,16385", "Einsum(f32[2,$k], f32[3,$k], equation='ik,jk->ij')"},
    {"einsum/types", NUMBER_TYPES, "Einsum($t[7,9], $t[9,11], equation='ij,jk->ik')"},
    {"det/sizes", "n=0,1,2,3,9 batch=none:,0,5x7 data=ordinary,small,one_nan",
     "Det(f32[$batch,$n,$n]~$data)"},
    {"det/types", FLOAT_TYPES, "Det($t[9,3,3])"},
    {0},
};
