/* RNN, GRU, LSTM and the causal convolution: directions, lengths, states and activations. */
#include "conformance/generator/sweep.h"

#define CELLS "op/g/how=rnn:RNN/1/,gru:GRU/3/,linear_gru:GRU/3/linear_before_reset=1,lstm:LSTM/4/ "
#define DIRECTIONS "direction/d=forward/1,reverse/1,bidirectional/2 "

const struct sweep recurrent_sweeps[] = {
    {"recurrent/tile", CELLS "n=1..9,15..17,33 batch=1,2,7 c=1,5,17 w=const,input",
     "y, h = $op(f32[3,$batch,$c], $w f32[1,$g*$n,$c], $w f32[1,$g*$n,$n], $w f32[1,2*$g*$n], "
     "hidden_size=$n, $how)",
     .quick = 160},
    {"recurrent/lengths",
     CELLS DIRECTIONS "layout/x/state=0/`4|6,3`/`$d,3`,1/`3,4|6`/`3,$d` "
                      "lengths=whole:_,ragged:`i32[3]~0..4`",
     "y, h = $op(f32[$x,5], const f32[$d,$g*7,5], const f32[$d,$g*7,7], _, $lengths, "
     "f32[$state,7], direction=$direction, layout=$layout, $how)"},
    {"recurrent/empty", CELLS "x=0x2x5,3x0x5",
     "y, h = $op(f32[$x], const f32[1,$g*7,5], const f32[1,$g*7,7], $how)"},
    {"recurrent/data", CELLS "data=offset,zeros,denormal,one_nan,one_inf clip=_,0.5",
     "_, h = $op(f32[3,4,5]~$data, const f32[1,$g*9,5], const f32[1,$g*9,9], clip=$clip, $how)"},
    {"recurrent/types", CELLS FLOAT_TYPES,
     "$op($t[3,2,5], const $t[1,$g*9,5], const $t[1,$g*9,9], const $t[1,2*$g*9], $how)"},
    {"recurrent/activations",
     "f=Relu,Tanh,Sigmoid,Affine,LeakyRelu,ThresholdedRelu,ScaledTanh,HardSigmoid,Elu,Softsign,"
     "Softplus op/g/list=RNN/1/$f,GRU/3/`Sigmoid,$f`,LSTM/4/`Sigmoid,$f,$f`",
     "$op(f32[3,2,5], const f32[1,$g*9,5], const f32[1,$g*9,9], activations=[$list], "
     "activation_alpha=[0.3], activation_beta=[0.6])"},
    {"recurrent/bad_length", "op/g=RNN/1,GRU/3,LSTM/4 length=-1,4",
     "$op(f32[3,1,2], const f32[1,$g,2], const f32[1,$g,1], _, input i32{$length})",
     .traits = SWEEP_REFUSED},
    {"lstm/cell", DIRECTIONS "peepholes=no:_,yes:`const f32[$d,3*$n]` coupled=0,1 n=3,17",
     "y, h, c = LSTM(f32[4,2,5], const f32[$d,4*$n,5], const f32[$d,4*$n,$n], const f32[$d,8*$n], "
     "_, f32[$d,2,$n], f32[$d,2,$n], $peepholes, direction=$direction, input_forget=$coupled)"},
    {"lstm/layer", "batch=1,4",
     "LSTM(f32[9,$batch,64], const f32[2,512,64]~-0.1..0.1, const f32[2,512,128]~-0.1..0.1, "
     "const f32[2,1024], direction=bidirectional, hidden_size=128)"},

    {"causal_conv/state",
     "length=0,1,2,19 k=1,2,4 past=none:_,given:`$t[2,9,$k-1]` activation=none,silu,swish "
     "t=f32,f16",
     "y, state = CausalConvWithState($t[2,9,$length], const $t[9,1,$k], const $t[9], $past, "
     "activation=$activation)",
     .quick = 48},
    {"causal_conv/dilated", "length=0,1,19 k=1,3 d=2,5 past=none:_,given:`f32[2,9,($k-1)*$d]`",
     "opset 29; y, state = CausalConvWithState(f32[2,9,$length], const f32[9,1,$k], const f32[9], "
     "$past, dilation=$d)"},
    {0},
};
