/* Operators that report or change a shape, or make a tensor from a few numbers. */
#include "conformance/generator/sweep.h"

#define SHAPES "shape=scalar:,1,0,5|7,2x3,2x0x3,1x3x4|2x5,2|3x17x1x3x2 "

const struct sweep shape_sweeps[] = {
    {"identity/shapes", SHAPES SIZED_TYPES "w=const,input", "Identity($w $t[$shape])", .quick = 32},
    {"identity/narrow_types", "t=i4,u4,i2,u2,float8e4m3fn,float8e5m2,float4e2m1 n=1,5",
     "Identity($t[$n]); Identity(const $t[$n])"},
    {"shape/bounds", SHAPES "start=_,1,-1,9 end=_,0,-1,9",
     "Shape(f32[$shape], start=$start, end=$end)", .quick = 40},
    {"size/shapes", SHAPES, "Size(f32[$shape])"},
    {"reshape/targets",
     "to=-1,0x-1,0x0x-1,-1x3,2x2x-1x3,1x-1x1 n=1,4,5|3 s=const:,input:input " SIZED_TYPES,
     "Reshape($t[2,6,$n], $s [$to])", .quick = 60},
    {"reshape/empty", "allow/to=0/0x0,0/-1x2,1/0x5,1/4x0x2",
     "Reshape(f32[3,0], [$to], allowzero=$allow)"},
    {"reshape/computed", "c=1,3,16 h=1,4|5",
     "x = f32[2|1,$c,$h,7|3]; n = Unsqueeze(Gather(Shape(x), 0), [0]); "
     "Reshape(x, Concat(n, [-1], Shape(x, start=3), axis=0))"},
    {"flatten/axes", "axis=-4..4,_ c=0,1,17 " SIZED_TYPES, "Flatten($t[2,$c,3|1,2], axis=$axis)",
     .quick = 40},
    {"squeeze/attribute", "axes=_,[0],[-2],[2,0] " SIZED_TYPES,
     "opset 11; Squeeze($t[1,3|5,1,2], axes=$axes)"},
    {"squeeze/input", "axes=_,[],[0],[-2],[2,0] n=0,1,3|1", "Squeeze(f32[1,$n,1,2], $axes)"},
    {"unsqueeze/attribute", "axes=0,-1,1x2,3x0 " SIZED_TYPES,
     "opset 11; Unsqueeze($t[3|5,2], axes=[$axes])"},
    {"unsqueeze/input", "axes=0,-1,1x0,-1x0 " SHAPES, "Unsqueeze(f32[$shape], [$axes])"},
    {"constant/tensor", "shape=scalar:,0,3x5 t=f32,f64,f16,bool,i64,i4",
     "Constant(value=$t[$shape])"},
    {"constant/numbers",
     "value=int:value_int=-7,float:value_float=-0.0,ints:value_ints=[1,2],none:value_ints=[],"
     "floats:value_floats=[nan,1.5]",
     "Constant($value)"},
    {"constant_of_shape/values", SHAPES "value=_,f32{-0.0},f16{1.5},bool{1},i64{-1},u8{255}",
     "ConstantOfShape(Shape(f32[$shape]), value=$value)"},
    {"constant_of_shape/run_time", LENGTHS, "ConstantOfShape(input [$n,2|3], value=f32{2})"},
    {"range/integers", "t=i16,i32,i64 start=0,-5 limit=-9,0,17|3 delta=1,3,-2 s=const:,input:input",
     "Range($t($start), $s $t($limit), $t($delta))", .quick = 40},
    {"range/floats", FLOAT_TYPES "start=0,-0.7 limit=1,-3.3 delta=0.01,0.3,-0.7",
     "Range($t($start), input $t($limit), $t($delta))", .quick = 24},
    {"eye_like/diagonals", "shape=1x1,3x5,5x3,0x2 k=-9,-1,0,2 to=_,f16,i64,bool",
     "EyeLike(f32[$shape], k=$k, dtype=$to)", .quick = 24},
    {"one_hot/axes", "opset=9,11 axis=_,0,1,-2 depth=1,5,17 index=i64,i32,f32 t=f32,i64,bool",
     "opset $opset; OneHot($index[2,3|4]~-7..18, $index($depth), $t[2], axis=$axis)", .quick = 48},
    {0},
};
