// Register instructions that compute each lane by a routine of the math library.
// Each is the function object of the same name in isa/semantics/math.h.
// clang-format off
VACCEL_INSTRUCTION(Exp, "exp", kV, kVector, kF32 | kF64, kNone, "=d:T a:T", "e to the power a.")
VACCEL_INSTRUCTION(Exp2, "exp2", kV, kVector, kF32 | kF64, kNone, "=d:T a:T", "2 to the power a.")
VACCEL_INSTRUCTION(Log, "log", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T", "The natural logarithm.")
VACCEL_INSTRUCTION(Log2, "log2", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T", "The logarithm to base 2.")
VACCEL_INSTRUCTION(Sin, "sin", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T", "The sine.")
VACCEL_INSTRUCTION(Cos, "cos", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T", "The cosine.")
VACCEL_INSTRUCTION(Erf, "erf", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T", "The error function.")
VACCEL_INSTRUCTION(Fmod, "fmod", kV, kVectorSlow, kF32 | kF64, kNone, "=d:T a:T b:T", "The exact remainder of a / b, with the sign of a.")
VACCEL_INSTRUCTION(MulHigh, "mul_high", kV, kVectorSlow, kI32 | kU32 | kI64 | kU64, kNone, "=d:T a:T b:T", "The upper half of the full product.")
