studies += static_library(
  'sizing',
  files(
    'fastpath_sizes.cpp',
    'lock_cases.cpp',
    'lock_trial.cpp',
    'render.cpp',
  ),
  kwargs: native_study,
)
