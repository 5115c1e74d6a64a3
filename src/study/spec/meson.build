studies += static_library(
  'spec_parser',
  files('parse_spec.cpp', 'parse_sql.cpp', 'parse_tree.cpp', 'tokens.cpp'),
  kwargs: native_study,
)
studies += static_library(
  'spec',
  files(
    'bounds.cpp',
    'run.cpp',
    'server.cpp',
    'sql_backend.cpp',
    'table_commands.cpp',
    'tester.cpp',
    'visibility.cpp',
  ),
  kwargs: simulated_study,
)
