study_sources += files(
  'csv.cpp',
  'json.cpp',
  'plan.cpp',
  'rows.cpp',
  'run.cpp',
  'sample.cpp',
  'score.cpp',
  'text.cpp',
)
