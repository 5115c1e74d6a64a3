studies += static_library(
  'validate',
  files(
    'csv.cpp',
    'fit.cpp',
    'fit_text.cpp',
    'fitted_keys.cpp',
    'json.cpp',
    'least_error.cpp',
    'plan.cpp',
    'rows.cpp',
    'run.cpp',
    'sample.cpp',
    'score.cpp',
    'text.cpp',
  ),
  kwargs: native_study,
)
