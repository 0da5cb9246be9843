// Buffers in the unified buffer, and the queues that pass them from pipe to pipe.

#include <algorithm>

#include "isa/poison.h"
#include "isa/round_up.h"
#include "isa/semantics/sync.h"

namespace vaccel::isa::pipe {
namespace {

constexpr std::uint64_t kMaxQueueBuffers = 64;
constexpr std::size_t kMaxBuffers = 8192;  // Empty ones take no room, so they need a limit.

std::uint64_t add_buffer(Core& core, std::uint64_t bytes) {
  const std::span<std::byte> memory = core.unified_buffer();
  const std::uint64_t used =
      core.buffers.empty() ? 0 : core.buffers.back().address + core.buffers.back().bytes;
  if (bytes > memory.size() - used || core.buffers.size() == kMaxBuffers) {
    trap("the unified buffer overflows: a buffer of ", bytes, " bytes does not fit, as ",
         core.buffers.size(), " earlier buffers take ", used, " of its ", memory.size(), " bytes");
  }
  bytes = round_up(bytes, kBlockBytes);
  // The chip writes nothing here, so what the block has already stored must survive.
  if (core.checks && !core.has_used_unified_buffer()) write_poison(memory.data() + used, bytes);
  core.buffers.push_back({used, bytes});
  return used;
}

Queue& queue_of(Core& core, std::uint64_t number) {
  if (number - 1 >= core.queues.size()) trap("the queue has no buffers; call InitBuffer first");
  return core.queues[number - 1];
}

std::span<Buffer> buffers_of(Core& core, const Queue& queue) {
  return std::span(core.buffers).subspan(queue.first_buffer, queue.buffer_count);
}

std::string describe(Core& core, const Queue& queue) {
  const Buffer& first = buffers_of(core, queue).front();
  return concat("the queue of ", queue.buffer_count, " buffers of ", first.bytes,
                " bytes at offset ", first.address);
}

Buffer& taken_buffer(Core& core, const Queue& queue, std::uint64_t address) {
  bool is_own = false;
  for (Buffer& buffer : buffers_of(core, queue)) {
    if (address - buffer.address >= std::max<std::uint64_t>(buffer.bytes, 1)) continue;
    if (!buffer.free) return buffer;
    is_own = true;
  }
  trap("the tensor at offset ", address, is_own ? " is a free buffer of " : " is not from ",
       describe(core, queue));
}

[[noreturn]] void wait_forever(const std::string& reason) {
  throw Trap(Trap::Kind::kTimeout, "the wait for a buffer can never be satisfied: " + reason);
}

}  // namespace

void BufferInit(Core& core, Call& call) { call.result = add_buffer(core, call[0]); }

void BufferReset(Core& core, Call& /*call*/) {
  core.environment.await(Pipe::kAll, core.environment.signal(Pipe::kAll));
  core.buffers.clear();
  core.queues.clear();
}

void QueueInit(Core& core, Call& call) {
  const auto [count, bytes, depth, producer, consumer] = call.operands<5>();
  if (count - 1 >= kMaxQueueBuffers) {
    trap("a queue has 1 to ", kMaxQueueBuffers, " buffers, not ", count);
  }
  Queue queue{core.buffers.size(), count, depth, to_pipe(producer), to_pipe(consumer)};
  for (std::uint64_t i = 0; i < count; ++i) add_buffer(core, bytes);
  core.queues.push_back(std::move(queue));
  call.result = core.queues.size();
}

void QueueAlloc(Core& core, Call& call) {
  Queue& queue = queue_of(core, call[0]);
  for (std::size_t tried = 0; tried < queue.buffer_count; ++tried) {
    Buffer& buffer = buffers_of(core, queue)[queue.next_to_try];
    if (++queue.next_to_try == queue.buffer_count) queue.next_to_try = 0;
    if (!buffer.free) continue;
    buffer.free = false;
    core.environment.await(queue.producer, buffer.token);
    call.result = buffer.address;
    return;
  }
  wait_forever("none is free in " + describe(core, queue) + "; is a FreeTensor missing?");
}

void QueuePush(Core& core, Call& call) {
  Queue& queue = queue_of(core, call[0]);
  Buffer& buffer = taken_buffer(core, queue, call[1]);
  if (queue.enqueued.size() >= std::min(queue.depth, kMaxQueueBuffers)) return;
  buffer.token = core.environment.signal(queue.producer);
  queue.enqueued.push_back(static_cast<std::size_t>(&buffer - core.buffers.data()));
  call.result = 1;
}

void QueuePop(Core& core, Call& call) {
  Queue& queue = queue_of(core, call[0]);
  if (queue.enqueued.empty()) wait_forever("nothing is enqueued in " + describe(core, queue));
  const Buffer& buffer = core.buffers[queue.enqueued.front()];
  queue.enqueued.erase(queue.enqueued.begin());
  core.environment.await(queue.consumer, buffer.token);
  call.result = buffer.address;
}

void QueueFree(Core& core, Call& call) {
  const Queue& queue = queue_of(core, call[0]);
  Buffer& buffer = taken_buffer(core, queue, call[1]);
  buffer.free = true;
  buffer.token = core.environment.signal(queue.consumer);
}

void QueueFreeCount(Core& core, Call& call) {
  call.result = static_cast<std::uint64_t>(
      std::ranges::count(buffers_of(core, queue_of(core, call[0])), true, &Buffer::free));
}

void QueueLength(Core& core, Call& call) { call.result = queue_of(core, call[0]).enqueued.size(); }

}  // namespace vaccel::isa::pipe
