studies += static_library(
  'spec_parser',
  files(
    'parse_definition.cpp',
    'parse_expression.cpp',
    'parse_rows.cpp',
    'parse_spec.cpp',
    'parse_sql.cpp',
    'parse_tree.cpp',
    'tokens.cpp',
  ),
  kwargs: native_study,
)
studies += static_library(
  'spec',
  files(
        'advisory_locks.cpp',
    'bounds.cpp',
    'definitions.cpp',
    'heap.cpp',
    'heap_access.cpp',
    'result_set.cpp',
    'row_commands.cpp',
    'run.cpp',
    'server.cpp',
    'sql_backend.cpp',
    'table_commands.cpp',
    'tester.cpp',
    'values.cpp',
    'visibility.cpp',
),
  kwargs: simulated_study,
)
