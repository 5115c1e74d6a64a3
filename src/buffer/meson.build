kernel_sources += files(
  'buffer_manager.cpp',
  'buffer_pool.cpp',
  'clock_sweep.cpp',
  'descriptor.cpp',
  'mapping.cpp',
  'page_io.cpp',
  'pins/array_hash.cpp',
  'pins/designs.cpp',
  'replacement.cpp',
  'replacement/designs.cpp',
  'replacement/one_lock.cpp',
)
