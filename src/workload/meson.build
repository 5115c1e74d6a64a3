workload = declare_dependency(
  link_with: static_library(
    'workload',
    files(
      'builtin/builtin.cpp',
      'builtin/catalog.cpp',
      'builtin/statement.cpp',
      'builtin/storage.cpp',
      'file/declarations.cpp',
      'file/directive.cpp',
      'file/reader.cpp',
      'file/step_reader.cpp',
      'file/syntax.cpp',
      'file/writer.cpp',
      'load.cpp',
      'workload.cpp',
    ),
    dependencies: config,
  ),
  dependencies: config,
)
