# The published curves are built in, so that the program needs no files.
published = configure_file(
  input: 'published.hpp.in',
  output: 'published.hpp',
  configuration: {'PUBLISHED': fs.read('../../../data/published.csv')},
)

studies += static_library(
  'report',
  files(
    'advice_section.cpp',
    'cause_charts.cpp',
    'commands.cpp',
    'diagnosis.cpp',
    'diagnosis_sections.cpp',
    'format_1.cpp',
    'measurements.cpp',
    'profile_charts.cpp',
    'read.cpp',
    'rehearsal_section.cpp',
    'report.cpp',
    'reproduction_section.cpp',
    'run.cpp',
    'runs_section.cpp',
    'series.cpp',
    'speed_charts.cpp',
    'validation_section.cpp',
  ),
  published,
  kwargs: native_study,
)
