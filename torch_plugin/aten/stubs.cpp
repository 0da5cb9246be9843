// Kernels that ATen looks up by device type, outside the dispatcher.

#include <ATen/native/layer_norm.h>
#include <ATen/native/transformers/attention.h>
#include <ATen/ops/_fused_sdp_choice_native.h>
#include <ATen/ops/native_layer_norm.h>

namespace at::native {
namespace {

void layer_norm_rows(const Tensor& input, const Tensor& weight, const Tensor& bias,
                     std::int64_t rows, std::int64_t columns, double epsilon, Tensor* output,
                     Tensor* mean, Tensor* inverse_deviation) {
  const auto flat = [](const Tensor& tensor) {
    return tensor.defined() ? tensor.flatten() : tensor;
  };
  const auto results = at::native_layer_norm(input.view({rows, columns}), {columns}, flat(weight),
                                             flat(bias), epsilon);
  output->copy_(std::get<0>(results).view_as(*output));
  mean->copy_(std::get<1>(results).view_as(*mean));
  inverse_deviation->copy_(std::get<2>(results).view_as(*inverse_deviation));
}

}  // namespace

// Without this, attention is decomposed into matrix products and a softmax.
// Through the dispatcher, the fake tensors of torch.compile would get that choice too.
REGISTER_PRIVATEUSE1_DISPATCH(_fused_sdp_choice_stub, &_fused_sdp_choice_cpp)

// For nested tensors, which nn.TransformerEncoder makes of a padded batch.
REGISTER_PRIVATEUSE1_DISPATCH(LayerNormKernel, &layer_norm_rows)

}  // namespace at::native
