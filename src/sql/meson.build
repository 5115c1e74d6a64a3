pg_query = cpp.find_library('pg_query', has_headers: ['pg_query.h', 'protobuf-c/protobuf-c.h'])

# Apart from the rest, since the kernel needs the rules, through its workloads, and no parser.
sql_locks = declare_dependency(
  link_with: static_library('sql_locks', files('locks.cpp'), dependencies: catalog),
  dependencies: catalog,
)

sql = declare_dependency(
  link_with: static_library(
    'sql',
    files(
      'client.cpp',
      'expression.cpp',
      'functions.cpp',
      'migration_files.cpp',
      'normalized.cpp',
      'outline.cpp',
      'pgbench.cpp',
      'psql.cpp',
      'row_bounds.cpp',
      'statement.cpp',
      'token.cpp',
    ),
    dependencies: [sql_locks, json, pg_query],
    override_options: cold,
  ),
  dependencies: [sql_locks, json],
)
