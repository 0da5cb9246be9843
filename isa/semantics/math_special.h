// Special functions that the C library lacks, or has with a catch. None throws, and each gives NaN
// outside its domain.
#pragma once

namespace vaccel::isa::math {

double scaled_erfc(double x);
double inverse_erf(double x);
double inverse_erfc(double x);
double log_gamma(double x);
double bessel_j(int order, double x);
double bessel_y(int order, double x);
double bessel_i0(double x);
double bessel_i1(double x);

}  // namespace vaccel::isa::math
