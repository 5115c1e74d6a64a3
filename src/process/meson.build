kernel_sources += files('descriptor_cache.cpp')
native_platform_sources += files('native_memory.cpp')
simulated_platform_sources += files('replayed_memory.cpp')

# What never touches the seam is compiled once.
process_common = declare_dependency(
  link_with: static_library(
    'process_common',
    files(
      'allocator.cpp',
      'data_directory.cpp',
      'descriptor_limit.cpp',
      'heap.cpp',
      'memory_context.cpp',
      'memory_trace.cpp',
      'recorder.cpp',
    ),
    dependencies: [workload, fmt],
  ),
  dependencies: [workload, threads, dependency('dl')],
)
