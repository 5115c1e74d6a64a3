# The page's template and the published curves are built in, so that the program needs no files.
built_in_texts = configure_file(
  input: 'built_in_texts.hpp.in',
  output: 'built_in_texts.hpp',
  configuration: {'PAGE': fs.read('page.mustache'), 'PUBLISHED': fs.read('../../../data/published.csv')},
)
foreach header : ['kainjow/mustache.hpp', 'pstreams/pstream.h']
  cpp.has_header(header, required: true)
endforeach

studies += static_library(
  'report',
  files(
    'advice_section.cpp',
    'cause_charts.cpp',
    'chart.cpp',
    'commands.cpp',
    'field.cpp',
    'gnuplot.cpp',
    'measurements.cpp',
    'page.cpp',
    'read.cpp',
    'rehearsal_section.cpp',
    'report.cpp',
    'reproduction_section.cpp',
    'run.cpp',
    'runs_section.cpp',
    'series.cpp',
    'speed_charts.cpp',
    'validation_section.cpp',
    'wording.cpp',
  ),
  built_in_texts,
  kwargs: native_study,
)
