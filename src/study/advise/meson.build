studies += static_library(
  'advise',
  files(
    'advice.cpp',
    'advise.cpp',
    'cautions.cpp',
    'changes.cpp',
    'json.cpp',
    'lock_census.cpp',
    'observed.cpp',
    'schema.cpp',
    'text.cpp',
    'trials.cpp',
    'what_ifs.cpp',
  ),
  kwargs: native_study,
)
