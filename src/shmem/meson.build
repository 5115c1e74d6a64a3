kernel_sources += files('element_pool.cpp', 'partition_latches.cpp')
