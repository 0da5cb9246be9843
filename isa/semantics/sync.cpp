// Flags and barriers between pipes, and waits between blocks.

#include "isa/semantics/sync.h"

#include <algorithm>
#include <atomic>

namespace vaccel::isa::pipe {
namespace {

constexpr std::uint64_t kFlagIds = 8;
// Raising a flag that is already raised is undefined on the chip. It is counted here, up to a
// point.
constexpr std::size_t kMaxRaisedFlags = 4096;

RaisedFlag flag_of(const Call& call) {
  if (call[2] >= kFlagIds) trap("event id ", call[2], " is not from 0 to ", kFlagIds - 1);
  return {to_pipe(call[0]), to_pipe(call[1]), call[2]};
}

std::string describe(const RaisedFlag& flag) {
  return concat("flag ", name_of(flag.from), '_', name_of(flag.to), " with event id ", flag.id);
}

}  // namespace

void SetFlag(Core& core, Call& call) {
  RaisedFlag flag = flag_of(call);
  if (core.flags.size() == kMaxRaisedFlags) {
    trap(describe(flag), " is set while ", kMaxRaisedFlags, " flags have never been waited for");
  }
  flag.token = core.environment.signal(flag.from);
  core.flags.push_back(flag);
}

void WaitFlag(Core& core, Call& call) {
  const RaisedFlag wanted = flag_of(call);
  const auto raised = std::ranges::find_if(core.flags, [&](const RaisedFlag& flag) {
    return flag.from == wanted.from && flag.to == wanted.to && flag.id == wanted.id;
  });
  if (raised == core.flags.end()) {
    throw Trap(Trap::Kind::kTimeout, concat("the wait for ", describe(wanted),
                                            " can never be satisfied: nothing has set it"));
  }
  core.environment.await(wanted.to, raised->token);
  core.flags.erase(raised);
}

void Order(Core& core, Call& call) {
  core.environment.await(to_pipe(call[1]), core.environment.signal(to_pipe(call[0])));
}

void Barrier(Core& core, Call& call) {
  const Pipe which = to_pipe(call[0], Pipe::kAll);
  core.environment.await(which, core.environment.signal(which));
}

void SyncBlocks(Core& core, Call& /*call*/) { core.environment.sync_blocks(); }

void WaitGm(Core& core, Call& call) {
  const auto [address, least] = call.operands<2>();
  const std::atomic_ref word(*reinterpret_cast<std::int32_t*>(core.gm(address, 4, "the flag", 4)));
  core.environment.wait_until(
      [&, least = static_cast<std::int64_t>(least)] { return word.load() >= least; },
      "a flag in global memory");
}

}  // namespace vaccel::isa::pipe
