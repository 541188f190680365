/* Subgraphs, sequences and optionals. */
#include "conformance/generator/sweep.h"

#define THREE "s = SequenceConstruct($t[2,3], const $t[1,3], $t[4|0,3]); "

const struct sweep control_sweeps[] = {
    {"if/branches", "cond=const:bool(1),other:bool(0),run_time:`input bool(1|0)` n=1,17|5",
     "x = f32[2,$n]; r = Relu(x); a, b = If($cond, then_branch={return Add(x, r), x}, "
     "else_branch={return Transpose(r), const f32[3]}); return Neg(a), b, r"},
    {"if/by_shape", "n=1,2|1",
     "x = f32[$n,3]; If(Equal(Shape(x, end=1), [1]), then_branch={Squeeze(x, [0])}, "
     "else_branch={Identity(x)})"},
    {"loop/tests", "trips=0,1,5,input:`input 3|6` cond=_,bool(0),bool(1) " FLOAT_TYPES,
     "x = $t[2,9]; s, all = Loop($trips, $cond, $t[2,9], "
     "body={i, go, s -> t = Add(s, x); return Less(i, 3), t, Neg(t)})",
     .quick = 32},
    {"loop/growing", "n=1,9",
     "x = f32[$n]; Relu(Loop(_, input bool(1|0), x, "
     "body={i, go, s -> return Less(Size(s), 40), Concat(s, x, axis=0)}))"},
    {"loop/nested", "n=1,3",
     "x = f32[5]; Loop($n, body={i, go -> return go, "
     "Loop(i, _, x, body={j, on, s -> return on, Mul(s, x)})})"},
    {"loop/appending", "n=1,2,9",
     "x = f32[9,3]; s = Loop($n, _, SequenceEmpty(), "
     "body={i, go, s -> return go, SequenceInsert(s, Gather(x, i))}); "
     "return s, ConcatFromSequence(s, axis=0, new_axis=1)"},
    {"scan/axes", "from=0,1,-1 to=0,1,-1 backward=0,1 prepend=0,1",
     "s, y = Scan(f32[3,3], f32[3,3,3], num_scan_inputs=1, scan_input_axes=[$from], "
     "scan_output_axes=[$to], scan_input_directions=[$backward], "
     "scan_output_directions=[$prepend], body={s, x -> t = Add(s, x); return t, Relu(t)})"},
    {"scan/lengths", "n=0,1,7|2 " SIZED_TYPES,
     "a, b = Scan($t[$n,2], $t[$n], num_scan_inputs=2, body={x, y -> return y, x})"},
    {"scan/batches", "lengths=_,[3,0],i64[2]~0..3 backward=0,1",
     "opset 8; s, y = Scan($lengths, f32[2,4], f32[2,3,4], num_scan_inputs=1, "
     "directions=[$backward], body={s, x -> t = Add(s, x); return t, Relu(t)})"},
    {"flex_attention/modifiers",
     "score=_,masked:`{s -> Add(s, f32[$keys]~one_inf)}` prob=_,scaled:`{p -> Mul(p, 0.5)}` "
     "shared=1,2 keys=1,17 t=f32,f16",
     "ai.onnx.preview.FlexAttention($t[2,4,3,5], $t[2,$shared,$keys,5], $t[2,$shared,$keys,7], "
     "score_mod=$score, prob_mod=$prob)"},

    {"sequence/edits",
     "edit=length:SequenceLength(s),at:`SequenceAt(s, input -1|0)`,erase:`SequenceErase(s, 1)`,"
     "pop:SequenceErase(s),insert:`SequenceInsert(s, $t[5], -1)`,append:`SequenceInsert(s, $t[])`,"
     "join:`ConcatFromSequence(s, axis=0)`,pass:Identity(s) " SIZED_TYPES,
     THREE "$edit"},
    {"sequence/out_of_range", "op=SequenceAt,SequenceErase bad=3,-4 t=f32",
     THREE "$op(s, input $bad)", .traits = SWEEP_REFUSED},
    {"sequence_empty/types", SIZED_TYPES,
     "s = SequenceEmpty(dtype=$t); return s, SequenceInsert(s, $t[2])"},
    {"sequence/outlives_its_items", "n=1,67",
     "x = f32[$n]; s = SequenceConstruct(Relu(x), Neg(x)); y = Abs(Add(Mul(x, x), x)); "
     "Add(SequenceAt(SequenceInsert(s, y), 0), y)"},
    {"split_to_sequence/parts", "split=_,2,[1,0,4] keep=0,1 axis=0,-1 t=f32,u8",
     "SplitToSequence($t[5,2|3,5], $split, axis=$axis, keepdims=$keep)"},
    {"concat_from_sequence/axes", "axis=0,1,-1 new=0,1 t=f32,u8",
     "ConcatFromSequence(SequenceConstruct($t[2,3], $t[2,3]), axis=$axis, new_axis=$new)"},
    {"sequence_map/operands", "other=tensor:$t[3],sequence:s t=f32,f16,i64",
     THREE "a, b = SequenceMap(s, $other, body={x, y -> return Add(x, y), Shape(x)})"},
    {"optional/kinds", "of=tensor:f32[3],sequence:SequenceConstruct(f32[3]),none:type=f32[3]",
     "o = Optional($of); return o, Identity(o), OptionalHasElement(o)"},
    {"optional_get_element/kinds", "of=tensor:f32[3],sequence:SequenceConstruct(f32[3])",
     "OptionalGetElement(Optional($of))"},
    {0},
};
