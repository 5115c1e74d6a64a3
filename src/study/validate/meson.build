studies += static_library(
  'validate',
  files(
    'csv.cpp',
    'json.cpp',
    'plan.cpp',
    'rows.cpp',
    'run.cpp',
    'sample.cpp',
    'score.cpp',
    'text.cpp',
  ),
  kwargs: native_study,
)
