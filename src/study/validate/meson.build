study_sources += files('json.cpp', 'plan.cpp', 'rows.cpp', 'run.cpp', 'score.cpp', 'text.cpp')
