studies += static_library(
  'advise',
  files(
    'advice.cpp',
    'advise.cpp',
    'bounds.cpp',
    'cautions.cpp',
    'changes.cpp',
    'json.cpp',
    'index_change.cpp',
    'lock_census.cpp',
    'observed.cpp',
    'statements.cpp',
    'text.cpp',
    'trials.cpp',
    'what_ifs.cpp',
  ),
  kwargs: native_study,
)
