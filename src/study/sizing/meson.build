study_sources += files(
  'fastpath_sizes.cpp',
  'lock_cases.cpp',
  'lock_trial.cpp',
  'render.cpp',
)
