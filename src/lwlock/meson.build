kernel_sources += files(
  'condition_variable.cpp',
  'lwlock.cpp',
  'profiler.cpp',
  'spinlock.cpp',
  'wait_queue.cpp',
  'waiter.cpp',
)
