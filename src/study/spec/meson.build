studies += static_library(
  'spec_parser',
  files('bounds.cpp', 'parse_spec.cpp', 'parse_sql.cpp', 'tokens.cpp'),
  kwargs: native_study,
)
studies += static_library(
  'spec',
  files(
    'catalog.cpp',
    'run.cpp',
    'server.cpp',
    'sql_backend.cpp',
    'table_commands.cpp',
    'tester.cpp',
  ),
  kwargs: simulated_study,
)
