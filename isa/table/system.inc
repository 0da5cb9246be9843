// The block's place in its launch, synchronisation, buffers and queues, and output.
// Implemented in isa/semantics/{system,sync,queues,print}.cpp.
// clang-format off
VACCEL_INSTRUCTION(BlockIndex, "block_index", kS, kScalar, kNone, kNone, "=d:i64", "The block's number in its launch.")
VACCEL_INSTRUCTION(BlockCount, "block_count", kS, kScalar, kNone, kNone, "=d:i64", "The number of blocks in the launch.")
VACCEL_INSTRUCTION(NextProgram, "next_program", kS, kScalar, kNone, kNone, "=number:i64 x:count y:count z:count", "For blocks that share a grid of x by y by z programs, 2^40 at most. It waits for all pipes, and gives a program that no block has had; x varies fastest. Up to the next of these, the block counts as a block of that number, in time, output and faults. It gives -1 when none is left, and blocks that have not started by then never do.")
VACCEL_INSTRUCTION(DeclareTensor, "tensor", kS, kScalar, kNone, kNone, "=tensor:i64 start:i64 bytes:count name:flat_in", "Numbers a range of memory, from 1, so that tile accesses can be held to it. They are not while checks are off, or if bytes is -1.")
VACCEL_INSTRUCTION(CopyBytes, "copy_bytes", kS, kScalarBytes, kNone, kNone, "to:flat_out from:flat_in bytes:count", "Copies with the scalar unit, at any alignment. The ranges may overlap.")
VACCEL_INSTRUCTION(FillBytes, "fill_bytes", kS, kScalarBytes, kNone, kNone, "to:flat_out value:i64 bytes:count", "Fills with the low byte of value, at any alignment.")

VACCEL_INSTRUCTION(SetFlag, "set_flag", kS, kScalar, kNone, kNone, "from:pipe to:pipe id:flag", "Raises the flag once pipe `from` has done what it holds. Ids run from 0 to 7 for each pair of pipes.")
VACCEL_INSTRUCTION(WaitFlag, "wait_flag", kS, kScalar, kNone, kNone, "from:pipe to:pipe id:flag", "Holds pipe `to` until the flag is raised, then lowers it. It traps unless an earlier set_flag raises it.")
VACCEL_INSTRUCTION(Order, "order", kS, kScalar, kNone, kNone, "from:pipe to:pipe", "Holds pipe `to` until pipe `from` has done what it holds.")
VACCEL_INSTRUCTION(Barrier, "barrier", kS, kScalar, kNone, kNone, "which:pipe", "Orders one pipe's instructions, or with pipe 6 those of all pipes.")
VACCEL_INSTRUCTION(SyncBlocks, "sync_blocks", kS, kScalar, kNone, kNone, "", "Waits for all pipes, and then until every block of the launch has reached a sync_blocks.")
VACCEL_INSTRUCTION(WaitGm, "wait_gm", kS, kScalar, kNone, kNone, "address:gm_in least:i64", "Waits until another block has made the i32 at the address at least `least`. It traps once no block can.")

VACCEL_INSTRUCTION(BufferInit, "buffer_init", kS, kScalar, kNone, kNone, "=address:i64 bytes:count", "Takes the next bytes of the unified buffer, rounded up to 32, and poisons them unless the block has already used the unified buffer.")
VACCEL_INSTRUCTION(BufferReset, "buffer_reset", kS, kScalar, kNone, kNone, "", "Gives back every buffer and queue.")
VACCEL_INSTRUCTION(QueueInit, "queue_init", kS, kScalar, kNone, kNone, "=queue:i64 buffers:count bytes:count depth:count producer:pipe consumer:pipe", "Makes a queue of buffers that pass from one pipe to another; `depth` of them may be enqueued at once. Queues are numbered from 1.")
VACCEL_INSTRUCTION(QueueAlloc, "queue_alloc", kS, kScalar, kNone, kNone, "=address:i64 queue:queue", "Takes the next free buffer. The producer waits until the consumer has finished with it.")
VACCEL_INSTRUCTION(QueuePush, "queue_push", kS, kScalar, kNone, kNone, "=pushed:i64 queue:queue address:i64", "Enqueues the buffer that holds the address, or gives 0 if the queue is full.")
VACCEL_INSTRUCTION(QueuePop, "queue_pop", kS, kScalar, kNone, kNone, "=address:i64 queue:queue", "Dequeues the oldest buffer. The consumer waits until the producer has filled it.")
VACCEL_INSTRUCTION(QueueFree, "queue_free", kS, kScalar, kNone, kNone, "queue:queue address:i64", "Frees the buffer that holds the address.")
VACCEL_INSTRUCTION(QueueFreeCount, "queue_free_count", kS, kScalar, kNone, kNone, "=d:i64 queue:queue", "The number of free buffers.")
VACCEL_INSTRUCTION(QueueLength, "queue_length", kS, kScalar, kNone, kNone, "=d:i64 queue:queue", "The number of enqueued buffers.")

VACCEL_INSTRUCTION(Print, "print", kS, kScalar, kNone, kNone, "format:flat_in values:more", "Prints as C's printf. Each value is an integer, the bits of an f64, or the address of a string.")
VACCEL_INSTRUCTION(Trap, "trap", kS, kScalar, kNone, kNone, "format:flat_in values:more", "Ends the kernel with a fault, whose message is made as by print.")
