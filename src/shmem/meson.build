kernel_sources += files('arena.cpp', 'element_pool.cpp', 'growing_buckets.cpp', 'partition_locks.cpp')

# The segment is outside the seam, so it is compiled once.
segment = declare_dependency(
  link_with: static_library(
    'segment',
    files('segment/file.cpp', 'segment/names.cpp', 'segment/segment.cpp', 'segment/view.cpp'),
    override_options: cold,
    dependencies: [config, boost],
  ),
  dependencies: [config],
)
