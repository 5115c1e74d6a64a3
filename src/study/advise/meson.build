study_sources += files(
  'advise.cpp',
  'changes.cpp',
  'json.cpp',
  'lock_census.cpp',
  'observed.cpp',
  'text.cpp',
  'trials.cpp',
  'what_ifs.cpp',
)
