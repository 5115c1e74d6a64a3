spec_parser_sources = files('parse_spec.cpp', 'parse_sql.cpp', 'tokens.cpp')
spec_parser = declare_dependency(
  link_with: static_library('spec_parser', spec_parser_sources, dependencies: [config]),
  dependencies: [config],
)
