foreach header : ['kainjow/mustache.hpp', 'pstreams/pstream.h']
  cpp.has_header(header, required: true)
endforeach

output = declare_dependency(
  link_with: static_library(
    'output',
    files('chart.cpp', 'field.cpp', 'gnuplot.cpp', 'json.cpp', 'page.cpp', 'table.cpp', 'wording.cpp'),
    # Built in, so that the program needs no files.
    configure_file(
      input: 'page_template.hpp.in',
      output: 'page_template.hpp',
      configuration: {'PAGE': import('fs').read('page.mustache')},
    ),
    override_options: cold,
    dependencies: [config, boost, json],
  ),
  dependencies: [config],
)
