kernel_sources += files('condition_variable.cpp', 'lwlock.cpp', 'spinlock.cpp', 'waiter.cpp')
