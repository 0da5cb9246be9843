#include "isa/semantics/math_special.h"

#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace vaccel::isa::math {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<policies::domain_error<policies::ignore_error>,
                               policies::overflow_error<policies::ignore_error>,
                               policies::promote_double<false>>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The library's time grows with the order.
bool is_order(int order) { return order >= 0 && order <= 1024; }

// The power series, for order 0 or 1. All its terms have one sign, so nothing cancels.
double bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; std::abs(term) > std::abs(sum) * 0x1p-60; ++k) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return order == 0 && std::isnan(x) ? x : sum;
}

}  // namespace

// Both factors fit a long double up to 100, where the asymptotic series takes over.
double scaled_erfc(double x) {
  const long double wide = x;
  if (x < 100) return static_cast<double>(std::exp(wide * wide) * std::erfc(wide));
  const double t = 0.5 / (x * x);
  return std::numbers::inv_sqrtpi / x * (1 - t * (1 - 3 * t * (1 - 5 * t)));
}

double inverse_erf(double x) {
  return std::isnan(x) || x == 0 ? x : boost::math::erf_inv(x, Quiet());
}

double inverse_erfc(double x) { return std::isnan(x) ? x : boost::math::erfc_inv(x, Quiet()); }

// std::lgamma writes the sign to a global.
double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

double bessel_j(int order, double x) { return is_order(order) ? ::jn(order, x) : kNan; }
double bessel_y(int order, double x) { return is_order(order) ? ::yn(order, x) : kNan; }
double bessel_i0(double x) { return bessel_i(0, x); }
double bessel_i1(double x) { return bessel_i(1, x); }

}  // namespace vaccel::isa::math
