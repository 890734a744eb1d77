// Run a kernel's threads on one CPU thread, a block at a time.

#include <setjmp.h>
#include <ucontext.h>

struct Dim3 {
  unsigned x, y, z;
};
Dim3 threadIdx, blockIdx, blockDim, gridDim;

using Kernel = void (*)(void** arguments);

// With no barrier in the kernel, each thread can run to its end.
extern "C" void run_in_order(Kernel kernel, unsigned blocks, unsigned threads,
                             void** arguments) {
  gridDim = {blocks, 1, 1};
  blockDim = {threads, 1, 1};
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
    for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) kernel(arguments);
}

// Otherwise each has a stack of its own, and they take turns from barrier to barrier.
// ucontext only starts them: unlike _longjmp, it makes a system call at every switch.
namespace {

const unsigned WARP = 32;

enum State { READY, AT_BLOCK_BARRIER, FINISHED };
struct Thread {
  State state;
  bool started;
  jmp_buf paused;
  char stack[32 * 1024];
};
Thread block[1024];
jmp_buf scheduler;
Kernel current_kernel;
void** current_arguments;

__attribute__((noinline)) void pause(State state) {
  block[threadIdx.x].state = state;
  if (!_setjmp(block[threadIdx.x].paused)) _longjmp(scheduler, 1);
}

void serve_launches() {
  while (true) {
    current_kernel(current_arguments);
    pause(FINISHED);
  }
}

__attribute__((noinline)) void give_turn(Thread& thread) {
  if (_setjmp(scheduler)) return;
  if (thread.started) _longjmp(thread.paused, 1);
  thread.started = true;
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = thread.stack;
  start.uc_stack.ss_size = sizeof thread.stack;
  makecontext(&start, serve_launches, 0);
  setcontext(&start);
}

// Go round one warp until each of its threads has finished or waits for the block.
void run_warp(unsigned first, unsigned end) {
  for (bool again = true; again;) {
    again = false;
    for (threadIdx.x = first; threadIdx.x < end; threadIdx.x++) {
      Thread& thread = block[threadIdx.x];
      if (thread.state == READY) give_turn(thread);
      again |= thread.state == READY;
    }
  }
}

// Let go every thread that is in this state. Returns whether there was any.
bool release(State state) {
  bool any = false;
  for (unsigned i = 0; i < blockDim.x; i++)
    if (block[i].state == state) {
      block[i].state = READY;
      any = true;
    }
  return any;
}

}  // namespace

extern "C" void __syncthreads() { pause(AT_BLOCK_BARRIER); }
extern "C" void __syncwarp() { pause(READY); }

extern "C" void run_in_turns(Kernel kernel, unsigned blocks, unsigned threads,
                             void** arguments) {
  gridDim = {blocks, 1, 1};
  blockDim = {threads, 1, 1};
  current_kernel = kernel;
  current_arguments = arguments;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    release(FINISHED);
    do {
      for (unsigned first = 0; first < threads; first += WARP)
        run_warp(first, first + WARP < threads ? first + WARP : threads);
    } while (release(AT_BLOCK_BARRIER));
  }
}
