explorer = declare_dependency(
  link_with: static_library(
    'explorer',
    files(
      'designs.cpp',
      'explorer.cpp',
      'happens_before.cpp',
      'interleaver.cpp',
      'lock_observer.cpp',
      'page_observer.cpp',
      'program.cpp',
      'text.cpp',
    ),
    dependencies: [simulated_kernel],
  ),
  dependencies: [config],
)
