spec_parser_sources = files('parse_spec.cpp', 'parse_sql.cpp', 'tokens.cpp')
spec_parser = declare_dependency(
  link_with: static_library('spec_parser', spec_parser_sources, dependencies: [config]),
  dependencies: [config],
)

# Only the library is compiled against the seam, so that native code may call it.
spec = declare_dependency(
  link_with: static_library(
    'spec',
    files(
      'catalog.cpp',
      'run.cpp',
      'server.cpp',
      'sql_backend.cpp',
      'table_commands.cpp',
      'tester.cpp',
    ),
    dependencies: [spec_parser, simulated_kernel],
  ),
  dependencies: [spec_parser],
)
