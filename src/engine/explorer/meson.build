explorer = declare_dependency(
  link_with: static_library(
    'explorer',
    files(
      'ballast.cpp',
      'designs.cpp',
      'explorer.cpp',
      'happens_before.cpp',
      'interleaver.cpp',
      'lock_observer.cpp',
      'page_observer.cpp',
      'paths.cpp',
      'program.cpp',
      'store_buffers.cpp',
      'text.cpp',
      'writers.cpp',
    ),
    dependencies: [simulated_kernel, observe, output],
  ),
  dependencies: [config],
)
