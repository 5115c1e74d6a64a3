kernel_sources += files(
  'buffer_manager.cpp',
  'buffer_pool.cpp',
  'clock_sweep.cpp',
  'descriptor.cpp',
  'mapping.cpp',
  'optimistic.cpp',
  'page_io.cpp',
  'replacement.cpp',
)
