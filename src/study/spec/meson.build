study_sources += files('parse_spec.cpp', 'parse_sql.cpp', 'tokens.cpp')
simulated_study_sources += files(
  'catalog.cpp',
  'run.cpp',
  'server.cpp',
  'sql_backend.cpp',
  'table_commands.cpp',
  'tester.cpp',
)
