kernel_sources += files('proc_array.cpp', 'row_locker.cpp', 'row_table.cpp', 'transaction_state.cpp', 'wal.cpp')
xact_common_sources = files('counters.cpp')
