workload = declare_dependency(
  link_with: static_library(
    'workload',
    files(
      'builtin.cpp',
      'catalog.cpp',
      'load.cpp',
      'statement.cpp',
      'storage.cpp',
      'workload.cpp',
    ),
    dependencies: config,
  ),
  dependencies: config,
)
