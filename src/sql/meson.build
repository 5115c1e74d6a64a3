pg_query = cpp.find_library('pg_query', has_headers: ['pg_query.h', 'protobuf-c/protobuf-c.h'])

sql = declare_dependency(
  link_with: static_library(
    'sql',
    files(
      'statement.cpp',
      'token.cpp',
    ),
    dependencies: [workload, json, pg_query],
    override_options: cold,
  ),
  dependencies: [workload, json],
)
